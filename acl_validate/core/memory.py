"""Settings for a process of our own that makes and drops arrays all day."""

import contextlib
import ctypes
import gc
import sys

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h
_LARGEST_KEPT, _MOST_KEPT = 16 << 20, 64 << 20  # bytes


def tune_for_many_cases() -> None:
    """Freed arrays are kept for the next case, since the system takes longer to map fresh pages than we to fill them.
    And what has been imported is no longer searched for garbage."""
    gc.freeze()
    if sys.platform == "linux":
        with contextlib.suppress(AttributeError):  # another C library
            library = ctypes.CDLL(None)
            library.mallopt(_M_MMAP_THRESHOLD, _LARGEST_KEPT)
            library.mallopt(_M_TRIM_THRESHOLD, _MOST_KEPT)
