"""Gives back to the system what a peak, such as a large deploy or a crowd of checks, has left unused."""

import asyncio
import ctypes

from pitbird.installation.parts import Installation

_EVERY_S = 5
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_LARGE = 512 * 1024


async def keep_trimming(_: Installation) -> None:
    """glibc keeps most freed memory until it is asked. Other C libraries have no such calls."""
    libc = ctypes.CDLL(None)
    if not hasattr(libc, "malloc_trim"):
        return
    # Or both grow to the largest block that was freed, such as `/metrics`, and each thread keeps that much for good.
    libc.mallopt(_M_MMAP_THRESHOLD, _LARGE)
    libc.mallopt(_M_TRIM_THRESHOLD, 2 * _LARGE)
    while True:
        await asyncio.sleep(_EVERY_S)
        await asyncio.to_thread(libc.malloc_trim, 0)
