"""The `steps` check: HTTP requests in order, as one visitor, each able to use what earlier ones saved."""

import asyncio
import json
from time import monotonic
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from pitbird.assertions.expect import NOTHING_MORE, Expect
from pitbird.assertions.judge import judge_measures
from pitbird.assertions.matchers import Pattern, pattern
from pitbird.assertions.paths import JsonPath, cut_body, json_of, select
from pitbird.checks import http
from pitbird.checks.context import Context, Prepared
from pitbird.checks.http import HttpOrUrl
from pitbird.checks.result import Result
from pitbird.egress.http import Cookies
from pitbird.egress.messages import Response, Timings
from pitbird.egress.stalls import Span
from pitbird.errors import InputError
from pitbird.fields import Bare, Model, Text, short_for
from pitbird.reasons import PASSING, Failure, Reason, Status
from pitbird.references import Name, names_in
from pitbird.units import format_size

EXPECTS = frozenset({"duration", "cert_days"})

# A saved value is masked in each of its encodings, which takes a hundred times its size.
_MOST_SAVED = 2_000_000


class Save(Model):
    """Where a value comes from. A bare text is a JSON path."""

    path: JsonPath | None = Field(None, alias="json")
    """A path into the JSON body. Its first node is taken."""
    header: Text | None = None
    """A header's name."""
    body: Pattern | None = None
    """An RE2 pattern. Its first group is taken, or else the whole match."""

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        self.only_one_of("path", "header", "body")
        return self


class Step(Model):
    name: Text | None = None
    """Shown beside the step's number when it fails."""
    http: HttpOrUrl
    """The request."""
    expect: Expect = NOTHING_MORE
    """As for an `http` check."""
    save: dict[Name, Annotated[Save, short_for(Save, "json")]] | None = None
    """Values that later steps can use as `${name}`."""

    @model_validator(mode="after")
    def _expects_what_http_has(self) -> Self:
        self.expect.take_only(http.EXPECTS, "http")
        return self


Steps = Annotated[tuple[Step, ...], Field(min_length=1, max_length=100)]


def needed_names(steps: Steps) -> set[str]:
    needed: set[str] = set()
    saved: set[str] = set()
    for step in steps:
        needed |= names_in(step) - saved
        saved |= set(step.save or ())
    return needed


async def probe(check: Prepared[Steps], context: Context) -> Result:
    visitor, timings, started = _Visitor(context, check.timeout), Timings(), monotonic()
    whole = Result(Reason.OK, f"{len(check.spec)} of {len(check.spec)} steps passed", timings)
    for number, step in enumerate(check.spec, 1):
        try:
            result = await visitor.take(step)
        except Failure as failure:
            result = Result(failure.reason, failure.message)
        except InputError as error:
            result = Result(Reason.INVALID, error.message)
        timings.add(result.timings or Timings())
        whole.certificates += result.certificates
        whole.response, whole.details = result.response, result.details
        if result.status is not Status.UP:
            label = f"step {number} ({step.name})" if step.name else f"step {number}"
            whole.reason, whole.message = result.reason, f"{label}: {visitor.masker.mask(result.message)}"
        if result.status not in PASSING:
            break
    whole.duration, whole.timed = monotonic() - started - visitor.waited, visitor.timed
    if whole.details:  # The last step may have saved a part of its own URL.
        whole.details["final_url"] = visitor.masker.mask(whole.details["final_url"])
    return whole


class _Visitor:
    """What the steps of one run share."""

    def __init__(self, context: Context, timeout: float) -> None:
        self._http, self._timeout, self._started = context.http, timeout, monotonic()
        self._cookies, self._clock = Cookies(), context.clock
        self._saved: dict[str, str] = {}
        self._room = _MOST_SAVED
        self._references = context.references.with_saved(self._saved)
        self.masker = self._references.masker
        self.waited = 0.0
        """Seconds that are not the target's: spent on getting tokens, and on reading answers."""
        self.timed: list[Span] = []
        """The rest of each step that had an answer."""

    async def take(self, step: Step) -> Result:
        began, expect, started = monotonic(), self._references.fill(step.expect), self._clock()
        sources = {name: self._references.fill(source) for name, source in (step.save or {}).items()}
        reads_body = expect.body or expect.json_values or any(not source.header for source in sources.values())
        url, request = http.call_for(step.http, self._references, keep_body=bool(reads_body))
        response = await self._http.fetch(url, request, self._timeout, self._cookies, self._started + self.waited)
        seconds, answered = self._clock() - started - response.waited, monotonic()
        self.timed.append((began + response.waited, answered))
        result = await http.result_of(url, response, expect, self.masker)
        if result.status in PASSING:
            try:
                judge_measures(expect, seconds, self.timed[-1:], response.certificates, self.masker)
                if sources and len(response.body) >= http.LARGE_BODY:
                    await asyncio.get_running_loop().run_in_executor(http.JUDGE, self._save, sources, response)
                else:
                    self._save(sources, response)
            except Failure as failure:
                result.reason, result.message = failure.reason, failure.message
        self.waited += response.waited + monotonic() - answered
        return result

    def _save(self, sources: dict[str, Save], response: Response) -> None:
        document = json_of(response, self.masker) if any(source.path for source in sources.values()) else None
        for name, source in sources.items():
            self._saved[name] = text = _extract(name, source, response, document)
            self._room -= len(text)
            if self._room < 0:
                most = format_size(_MOST_SAVED)
                raise Failure(Reason.UNSUPPORTED, f"cannot save {name}: a run saves up to {most} in all")
            if name not in self._references.public:
                self.masker.add(text)


def _extract(name: str, source: Save, response: Response, document: Any) -> str:
    value: object
    if source.path:
        value = next(iter(select(source.path, document)), None)
    elif source.header:
        value = response.header(source.header)
    elif response.is_cut:
        raise cut_body(response, f"cannot save {name}")
    else:
        match = pattern(source.body).search(response.text)
        value = match and match[1 if match.groups() else 0]
    if value in (None, ""):
        raise Failure(Reason.ASSERTION, f"cannot save {name}: nothing at {source.path or source.header or source.body}")
    return value if isinstance(value, str) else Bare(json.dumps(value))
