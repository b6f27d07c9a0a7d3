"""Stops glibc from handing memory back to the system at every training step."""

import ctypes
import os
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from malloc.h
_KEPT_BYTES, _LARGEST_BLOCK_BYTES = 1 << 30, 32 << 20


def keep_freed_memory() -> None:
    """Each step frees what the next one needs, and fetching it again costs a fault for each page.

    It holds for the whole process and the workers that it starts, so only a command calls it.
    """
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_TRIM_THRESHOLD, _KEPT_BYTES)
        mallopt(_M_MMAP_THRESHOLD, _LARGEST_BLOCK_BYTES)
        os.environ["MALLOC_TRIM_THRESHOLD_"] = str(_KEPT_BYTES)
        os.environ["MALLOC_MMAP_THRESHOLD_"] = str(_LARGEST_BLOCK_BYTES)
