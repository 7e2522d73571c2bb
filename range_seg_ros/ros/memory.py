"""Keeping freed memory for the next message."""

import ctypes
import platform

# glibc's M_TRIM_THRESHOLD, M_MMAP_MAX and M_ARENA_MAX. Left alone, it returns every block over
# 32 MB to the kernel, and mapping a large cloud's pages anew takes longer than filling them.
_MALLOC_OPTIONS = {-1: 256 * 2**20, -4: 0, -8: 1}


def keep_freed_memory() -> None:
    if platform.libc_ver()[0] == "glibc":
        for option, value in _MALLOC_OPTIONS.items():
            ctypes.CDLL(None).mallopt(option, value)
