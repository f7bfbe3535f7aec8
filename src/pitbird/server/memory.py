"""Gives back to the system what a peak, such as a large deploy or a crowd of checks, has left unused."""

import asyncio
import ctypes

from pitbird.installation.parts import Installation

_EVERY_S = 5


async def keep_trimming(_: Installation) -> None:
    """glibc keeps most freed memory until it is asked. Other C libraries have no such call."""
    trim = getattr(ctypes.CDLL(None), "malloc_trim", None)
    while trim:
        await asyncio.sleep(_EVERY_S)
        await asyncio.to_thread(trim, 0)
