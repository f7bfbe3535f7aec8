"""What every deploy platform provides. It builds commands and reads state, and never changes anything."""

import json
import shlex
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar

from pitbird.rollback.process import Site, capture
from pitbird.rollback.releases import History, Release
from pitbird.rollback.values import UnreadableError

READ_TIMEOUT = 20.0
_QUIET = {"NO_COLOR": "1", "DO_NOT_TRACK": "1", "NO_UPDATE_NOTIFIER": "1"}


class Platform:
    name: ClassVar[str]
    markers: ClassVar[tuple[str, ...]] = ()
    by_hand: ClassVar[str]
    """How to roll back when the ids were not found."""

    @classmethod
    def is_marked(cls, folder: Path) -> bool:
        return any((folder / marker).exists() for marker in cls.markers)

    def __init__(self, root: Path, site: Site, given: Mapping[str, str] | None = None) -> None:
        """`root` holds the marker. Ids that are not `given` are looked up."""
        self.root = root
        self.site = site
        self.given = given or {}


class CliPlatform(Platform, ABC):
    """A platform whose own command line lists releases and restores one."""

    quiet: ClassVar[Mapping[str, str]] = {}
    """The variables that turn off its update checks and usage reports."""
    list_services: ClassVar[str]
    """The command that lists what could be deployed here, for when `identify` fails."""
    caveat: ClassVar[str]
    """What its rollback leaves undone."""
    knows_live: ClassVar[bool] = True
    """Only such a platform is ever rolled back by a guard."""

    def __init__(self, root: Path, site: Site, given: Mapping[str, str] | None = None) -> None:
        super().__init__(root, site.with_env({**_QUIET, **self.quiet}), given)
        self.service = ""

    def identify(self) -> None:
        """Settles which service is meant. It comes before every other call, and raises UnreadableError."""
        with _expecting(f"The {self.name} configuration"):
            self.service = self._identify()

    def history(self) -> History:
        with _expecting(f"The answer from {self.name}"):
            return self._history()

    @abstractmethod
    def _identify(self) -> str: ...

    @abstractmethod
    def _history(self) -> History: ...

    @abstractmethod
    def list_releases(self) -> list[str]:
        """The command that shows a person the candidates."""

    @abstractmethod
    def restore(self, target: Release) -> list[str]:
        """The command that rolls back to `target`."""

    def ask_json(self, arguments: Sequence[str]) -> Any:
        return json.loads(ask(arguments, self.site))


class WithHealth(CliPlatform):
    @abstractmethod
    def health(self) -> list[str]:
        """The command that shows the service's state."""

    def shown_health(self, output: str) -> str:
        return output


def ask(arguments: Sequence[str], site: Site) -> str:
    """The output of a read-only command."""
    finished, answer = capture(arguments, site, READ_TIMEOUT)
    if finished.problem:
        said = " ".join(finished.output.split())[-300:].rstrip(".")
        command = shlex.join(arguments[: 1 if finished.status is None else 2])
        raise UnreadableError(f"`{command}` {finished.problem}{': ' + said if said else ''}.")
    return answer


def flag(name: str, value: str | None) -> list[str]:
    return [name, value] if value else []


@contextmanager
def _expecting(source: str) -> Iterator[None]:
    """Other programs' output can have any shape, and a surprise must not cost the canary its report."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError) as error:
        raise UnreadableError(f"{source} is not in the expected form ({type(error).__name__}: {error}).") from None
