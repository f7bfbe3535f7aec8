"""The exit codes that scripts rely on."""

from collections.abc import Iterable
from enum import IntEnum

from pitbird.errors import InputError, NotAllowedError, PitbirdError, UnavailableError


class Exit(IntEnum):
    OK = 0
    BAD = 1
    USAGE = 2
    UNKNOWN = 3
    NOT_ALLOWED = 4
    NO_SERVER = 5
    ACT_NOW = 6


def exit_for(error: PitbirdError) -> Exit:
    kinds = {InputError: Exit.USAGE, NotAllowedError: Exit.NOT_ALLOWED, UnavailableError: Exit.NO_SERVER}
    return next((code for kind, code in kinds.items() if isinstance(error, kind)), Exit.UNKNOWN)


def most_urgent(codes: Iterable[Exit]) -> Exit:
    return min(codes, key=(Exit.ACT_NOW, Exit.BAD, Exit.UNKNOWN, Exit.OK).index, default=Exit.OK)


def by_signal(number: int) -> int:
    return 128 + number
