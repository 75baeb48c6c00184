"""A set that grows by 8 bytes for each key, so that a long run needs little more memory than a short one."""

import hashlib
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

_BUCKETS = 4096  # keeps each search short


class Keys:
    """Holds only the keys' 64-bit hashes. Among a million keys, two share one with a chance of about 1e-7."""

    _digest: Any = staticmethod(hash)

    def __init__(self) -> None:
        self._buckets: defaultdict[int, bytearray] = defaultdict(bytearray)

    def add(self, key: Hashable) -> bool:
        """Whether the key is new."""
        return not self.add_all((key,))

    def add_all(self, keys: Iterable[Hashable]) -> list[int]:
        """The positions of those that are not new."""
        buckets, repeated = self._buckets, []
        for position, digest in enumerate(map(self._digest, keys)):
            bucket, mark = buckets[digest % _BUCKETS], digest.to_bytes(8, signed=True)
            if bucket.find(mark) < 0:
                bucket += mark
            else:
                repeated.append(position)
        return repeated

    def __contains__(self, key: object) -> bool:
        digest = self._digest(key)
        return digest.to_bytes(8, signed=True) in self._buckets.get(digest % _BUCKETS, b"")

    def __len__(self) -> int:
        return sum(map(len, self._buckets.values())) // 8


class StableKeys(Keys):
    """For pairs of texts. Unlike Python's own hashes, these mean the same in another process."""

    def __init__(self, packed: Mapping[int, bytes] | None = None) -> None:
        super().__init__()
        self._buckets.update((number, bytearray(marks)) for number, marks in (packed or {}).items())

    @staticmethod
    def _digest(key: Any) -> int:
        text = "\n".join(key).encode(errors="surrogatepass")
        return int.from_bytes(hashlib.blake2b(text, digest_size=8).digest(), signed=True)

    def packed(self) -> dict[int, bytes]:
        return {number: bytes(marks) for number, marks in self._buckets.items()}
