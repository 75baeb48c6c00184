"""A set that grows by 8 bytes for each key, so that a long run needs little more memory than a short one."""

import hashlib
from array import array
from bisect import bisect_left
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

_BUCKETS = 256  # keeps each insertion short


class Keys:
    """Holds only the keys' 64-bit hashes. Among a million keys, two share one with a chance of 3e-8."""

    _digest: Any = staticmethod(hash)

    def __init__(self) -> None:
        self._buckets = [array("q") for _ in range(_BUCKETS)]

    def _find(self, key: Hashable) -> tuple["array[int]", int, int, bool]:
        digest = self._digest(key)
        bucket = self._buckets[digest % _BUCKETS]
        place = bisect_left(bucket, digest)
        return bucket, place, digest, place < len(bucket) and bucket[place] == digest

    def add(self, key: Hashable) -> bool:
        """Whether the key is new."""
        bucket, place, digest, found = self._find(key)
        if not found:
            bucket.insert(place, digest)
        return not found

    def __contains__(self, key: object) -> bool:
        return self._find(key)[3]

    def __len__(self) -> int:
        return sum(map(len, self._buckets))


class StableKeys(Keys):
    """For pairs of texts. Unlike Python's own hashes, these mean the same in another process."""

    def __init__(self, packed: Sequence[bytes] = ()) -> None:
        super().__init__()
        for bucket, content in zip(self._buckets, packed):
            bucket.frombytes(content)

    @staticmethod
    def _digest(key: Any) -> int:
        text = "\n".join(key).encode(errors="surrogatepass")
        return int.from_bytes(hashlib.blake2b(text, digest_size=8).digest(), "little", signed=True)

    def packed(self) -> list[bytes]:
        return [bucket.tobytes() for bucket in self._buckets]


class BulkKeys:
    """The same for keys that come by the thousand. Their hashes lie in a few sorted runs."""

    def __init__(self) -> None:
        self._runs: list[NDArray[np.int64]] = []  # each less than half as long as the one before

    def add(self, keys: Iterable[Hashable], salt: Hashable) -> list[int]:
        """The positions of the keys that are new. Under another `salt`, a key is another key."""
        digests, firsts = np.unique(np.fromiter(map(hash, keys), np.int64) ^ hash(salt), return_index=True)
        is_new = np.ones(len(digests), bool)
        for run in self._runs:
            is_new &= run.take(run.searchsorted(digests), mode="clip") != digests
        if len(latest := digests[is_new]):
            while self._runs and len(self._runs[-1]) <= 2 * len(latest):
                latest = np.concatenate((self._runs.pop(), latest))
                latest.sort(kind="stable")
            self._runs.append(latest)
        return sorted(firsts[is_new].tolist())
