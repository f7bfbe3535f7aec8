"""The demo app's switches. They are files, so that another process can flip them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

Switch = Literal["drift", "break", "slow"]


@dataclass(frozen=True, slots=True)
class Switches:
    folder: Path

    def is_on(self, switch: Switch) -> bool:
        return (self.folder / switch).exists()

    def turn(self, switch: Switch, on: bool) -> None:
        if on:
            (self.folder / switch).touch()
        else:
            (self.folder / switch).unlink(missing_ok=True)
