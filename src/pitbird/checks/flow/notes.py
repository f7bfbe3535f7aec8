"""Reduces what each step met to a trace."""

import re
from collections.abc import Iterable

from pitbird.checks.flow.finding import Found
from pitbird.checks.flow.plan import Step
from pitbird.checks.flow.seeing import name_digest
from pitbird.drift.trace import Element, Page, Trace, Visit, digest
from pitbird.masking import Masker


class Notes:
    def __init__(self, masker: Masker) -> None:
        self.is_typing = False
        """Whether the last step typed. Typing may show a hint or a "clear" button, which is no change of the page."""
        self._masker = masker
        self._visits: list[Visit] = []

    def goes_on_typing(self, found: Found) -> bool:
        return self.is_typing and found.match is not None and found.match.form_was_typed_into

    def visit(self, step: Step, found: Found, documents: int) -> Visit:
        if step.action == "wait_for":  # What it waits for may be a page in passing.
            return Visit(number=step.number, documents=documents)
        around = found.match.frame if found.match else None
        page = self._visits[-1].page if self.goes_on_typing(found) else found.view.page(around)
        return Visit(number=step.number, documents=documents, page=page, element=self._element(step, found))

    def add(self, visit: Visit) -> None:
        if all(earlier.number != visit.number for earlier in self._visits):
            self._visits.append(visit)

    def add_stop(self, step: Step, page: Page | None, documents: int) -> None:
        self._visits.append(Visit(number=step.number, documents=documents, page=page))

    def trace(self, definition: str, hosts: Iterable[str], waited: float, *, passed: bool) -> Trace:
        return Trace(
            definition=definition,
            passed=passed,
            hosts=tuple(re.sub(r"[^a-z0-9_.:-]", "*", self._masker.mask(host))[:255] for host in hosts),
            visits=tuple(self._visits),
            waited_ms=round(waited * 1000),
        )

    def _element(self, step: Step, found: Found) -> Element | None:
        if not (match := found.match):
            return None
        has_name = step.has_fixed_name and not match.is_named_by_copy and self._masker.mask(match.name) == match.name
        name = name_digest(match.name) if has_name else None
        return Element(role=digest(match.role), name=name, place=digest(match.place), healed=found.is_healed)
