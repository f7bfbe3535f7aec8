"""The exit codes that scripts rely on."""

from collections.abc import Iterable
from enum import IntEnum


class Exit(IntEnum):
    OK = 0
    BAD = 1
    USAGE = 2
    UNKNOWN = 3
    ACT_NOW = 6


def most_urgent(codes: Iterable[Exit]) -> Exit:
    return min(codes, key=(Exit.ACT_NOW, Exit.BAD, Exit.UNKNOWN, Exit.OK).index, default=Exit.OK)


def by_signal(number: int) -> int:
    return 128 + number
