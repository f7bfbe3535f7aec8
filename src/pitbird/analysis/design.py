"""Weaknesses of the control structure itself. They need no events."""

from collections.abc import Iterator
from dataclasses import dataclass

from pitbird.analysis.description import Action, Description
from pitbird.analysis.findings import Confidence


@dataclass(frozen=True, slots=True)
class DesignFinding:
    kind: str
    ids: tuple[str, ...]
    text: str
    confidence: Confidence = Confidence.VERIFIED


def design_findings(description: Description) -> list[DesignFinding]:
    rules = (_unwatched_bands, _overlapping_authority, _unwatched_controllers, _uninformed_actions, _lacking_authority)
    return [finding for rule in rules for finding in rule(description)]


def _automatic(description: Description) -> dict[str, Action]:
    """The actions that a program takes on the process."""
    return {
        name: action
        for name, action in description.actions.items()
        if description.controllers[action.by].kind == "automated" and action.to is None
    }


def _unwatched_bands(description: Description) -> Iterator[DesignFinding]:
    for name, action in _automatic(description).items():
        if not (when := action.when):
            continue
        pages = {
            key: page
            for key, page in description.feedback.items()
            if description.controllers[page.to].kind == "human"
            and page.limit
            and (page.signal, page.side) == (when.signal, when.side)
        }
        if not pages:
            yield DesignFinding(
                "no_page", (name,), f"Nobody is paged for {when.wording}, so a failure of {name} is silent."
            )
        elif not any(page.tells_of(when) for page in pages.values()):
            first = next(key for key, page in pages.items() if all(page.tells_of(other) for other in pages.values()))
            text = (
                f"{name} is due at {when.wording}, but the first page, {first}, only {when.side} {pages[first].limit}. "
                f"In the band from {when.limit} to {pages[first].limit}, nobody learns that {name} has not come."
            )
            yield DesignFinding("unwatched_band", (name, first), text)


def _overlapping_authority(description: Description) -> Iterator[DesignFinding]:
    coordinated = {deed.casefold() for deed in description.coordination}
    aimed = {action.deed for action in description.actions.values() if action.to}
    deeds = dict.fromkeys(
        deed.casefold() for name in description.controllers for deed in description.authority_of(name)
    )
    for deed in deeds:
        holders = tuple(name for name in description.controllers if description.may(name, deed))
        if len(holders) > 1 and deed not in coordinated | aimed:
            is_stated = all(description.controllers[name].authority is not None for name in holders)
            text = (
                f"{' and '.join(map(description.name_of, holders))} have overlapping authority for {deed}, and no "
                "coordination is stated. They can act at once, or each wait for the other."
            )
            yield DesignFinding(
                "overlapping_authority", holders, text, Confidence.VERIFIED if is_stated else Confidence.INFERRED
            )


def _unwatched_controllers(description: Description) -> Iterator[DesignFinding]:
    watched = {name for controller in description.controllers.values() for name in controller.watches}
    for name in dict.fromkeys(action.by for action in _automatic(description).values()):
        if name not in watched:
            text = f"Nothing watches {description.name_of(name)}, so it can stall or stay idle unnoticed."
            # The description may just be silent about a watcher.
            yield DesignFinding("unwatched_controller", (name,), text, Confidence.INFERRED)


def _uninformed_actions(description: Description) -> Iterator[DesignFinding]:
    for name, action in description.actions.items():
        channels = description.channels_for(action).values()
        is_watching = action.to and description.controllers[action.by].watches
        if action.when and not is_watching and not any(channel.tells_of(action.when) for channel in channels):
            text = (
                f"{name} is due at {action.when.wording}, but no channel tells {description.name_of(action.by)} then."
            )
            yield DesignFinding("no_feedback", (name,), text)


def _lacking_authority(description: Description) -> Iterator[DesignFinding]:
    for name, action in description.actions.items():
        if not description.may(action.by, action.deed):
            text = f"{name} does {action.does}, which is outside the authority of {description.name_of(action.by)}."
            yield DesignFinding("no_authority", (name,), text)
