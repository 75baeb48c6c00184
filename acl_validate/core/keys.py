"""A set that grows by 8 bytes for each key, so that a long run needs little more memory than a short one."""

from array import array
from bisect import bisect_left
from collections.abc import Hashable

_BUCKETS = 256  # keeps each insertion short


class Keys:
    """Holds only the keys' 64-bit hashes. Among a million keys, two share one with a chance of 3e-8."""

    def __init__(self) -> None:
        self._buckets = [array("q") for _ in range(_BUCKETS)]

    def _find(self, key: Hashable) -> tuple["array[int]", int, int, bool]:
        digest = hash(key)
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
