"""What a guard acts through: it reads the live release, and rolls back to an explicit earlier one."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from pitbird.errors import InputError
from pitbird.rollback.git import project_folders
from pitbird.rollback.platform import READ_TIMEOUT, CliPlatform
from pitbird.rollback.process import SHELL, Finished, Site, capture, run, run_shell
from pitbird.rollback.registry import PLATFORMS, detect
from pitbird.rollback.releases import History, Release, newest_live
from pitbird.rollback.settings import Rollback
from pitbird.rollback.values import UnreadableError

_LONGEST_ID = 512


class Adapter(ABC):
    name: str
    """For people, such as "Helm (shop)"."""
    reads_live: bool
    """If false, `history` is always empty."""
    needs_target: bool
    """Whether `roll_back` is impossible without an earlier release."""
    notes: Sequence[str] = ()
    """Sentences to show when the guard starts."""

    @abstractmethod
    def history(self) -> History:
        """Read afresh at each call. Raises UnreadableError, which is a CannotTellError."""

    @abstractmethod
    def target(self, name: str) -> Release:
        """The release that `--rollback-to` names. Raises InputError if it cannot be rolled back to."""

    @abstractmethod
    def roll_back(self, suspect: Release | None, target: Release | None) -> Finished:
        """Acts at once. The caller has just read `history`, and found the suspect's `standing` to be SUSPECT."""


def open_adapter(settings: Rollback, site: Site) -> Adapter:
    """Raises InputError for a choice that cannot work, so call it at the start. References must be filled in."""
    if settings.kind == "auto":
        return _automatic(settings, site)
    if settings.kind not in PLATFORMS:
        return _OwnAdapter(settings, site)
    kind = PLATFORMS[settings.kind]
    assert issubclass(kind, CliPlatform)
    folders = project_folders(site.folder)
    root = next((folder for folder in folders if kind.is_marked(folder)), folders[0])
    given = getattr(settings, settings.kind).model_dump(exclude_none=True)
    return _PlatformAdapter(kind(root, site, given), settings.timeout)


def _automatic(settings: Rollback, site: Site) -> Adapter:
    matched = detect(site)
    usable = [platform for platform in matched if isinstance(platform, CliPlatform) and platform.knows_live]
    if not usable:
        names = " and ".join(platform.name for platform in matched)
        found = f"{names} cannot tell it" if matched else f"none was found in {site.folder.resolve()}"
        raise InputError(
            f"Rollback `auto` needs a platform that can tell which release is live, and {found}. "
            "Give a rollback command of your own, name a platform in the manifest, or use `freeze`.",
            code="no_rollback",
        )
    adapter = _PlatformAdapter(usable[0], settings.timeout)
    if others := [platform.name for platform in matched if platform is not usable[0]]:
        adapter.notes = (f"Rollback `auto` uses {adapter.name}, not {' or '.join(others)}.", *adapter.notes)
    return adapter


class _PlatformAdapter(Adapter):
    reads_live = True
    needs_target = True

    def __init__(self, platform: CliPlatform, timeout: float) -> None:
        try:
            platform.identify()
            # Proves now that the CLI is installed and signed in.
            platform.history()
        except UnreadableError as error:
            message = f"The guard could not roll back on {platform.name}. {error.message}"
            raise InputError(platform.site.mask(message), code="no_rollback") from None
        self._platform, self._timeout = platform, timeout
        self.name = platform.site.mask(f"{platform.name} ({platform.service})")
        self.notes = (platform.caveat,)

    def history(self) -> History:
        return self._platform.history()

    def target(self, name: str) -> Release:
        history = self.history()
        if found := history.find(name) or history.find(f"v{name}"):
            return found
        known = [release.id for release in history.releases if release.restorable]
        choices = f"The newest that it can restore: {', '.join(known[:10])}." if known else "It lists none."
        raise InputError(f"{self.name} cannot roll back to {name!r:.80}. {choices}", code="no_rollback")

    def roll_back(self, suspect: Release | None, target: Release | None) -> Finished:
        if target is None:
            return Finished(None, "was not run, as no earlier release is known", "")
        return run(self._platform.restore(target), self._platform.site, self._timeout)


class _OwnAdapter(Adapter):
    """The user's own commands. With `webhook` or `freeze` it only reads the live release."""

    needs_target = False

    def __init__(self, settings: Rollback, site: Site) -> None:
        self._settings, self._site = settings, site
        self.name = settings.kind
        self.reads_live = settings.live is not None

    def history(self) -> History:
        if self._settings.live is None:
            return History()
        finished, answer = capture([*SHELL, self._settings.live.text], self._site, READ_TIMEOUT)
        if finished.problem:
            raise UnreadableError(f"The `live` command {finished.problem}. {finished.output}".strip())
        live = answer.removeprefix("\ufeff").strip()
        if live and not _is_id(live):
            raise UnreadableError(f"The `live` command must print one short line, not {self._site.mask(live)!r:.80}.")
        return newest_live([Release(live, live)] if live else [])

    def target(self, name: str) -> Release:
        if not _is_id(name):
            raise InputError(f"A release id is one short line, and does not start with '-'. Got: {name!r:.80}")
        return Release(name, name)

    def roll_back(self, suspect: Release | None, target: Release | None) -> Finished:
        if self._settings.command is None:
            return Finished(None, f"was not run, as {self.name} has none", "")
        ids = {"PITBIRD_RELEASE": suspect.id if suspect else "", "PITBIRD_ROLLBACK_TO": target.id if target else ""}
        return run_shell(self._settings.command.text, self._site.with_env(ids), self._settings.timeout)


def _is_id(text: str) -> bool:
    return 0 < len(text) <= _LONGEST_ID and text.isprintable() and not text.startswith("-")
