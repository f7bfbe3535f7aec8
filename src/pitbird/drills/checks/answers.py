"""Faults in the answers of `http` and `steps` checks."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

from pitbird.assertions.paths import json_of
from pitbird.checks.context import Context, Prepared
from pitbird.checks.engine import run
from pitbird.checks.result import Result
from pitbird.drills.checks.additions import Addition
from pitbird.drills.checks.faults import Fault, Kind
from pitbird.drills.checks.measures import day_limits, delay_for, near_its_end, time_limits
from pitbird.drills.checks.rehearsal import Rehearsal
from pitbird.drills.checks.steady import HEALTHY, is_plain_address, marks_in
from pitbird.drills.checks.tape import Exchange, Player, Recorder, rewritten
from pitbird.drills.checks.values import Value, values_in
from pitbird.egress.messages import Response
from pitbird.egress.urls import parse_url
from pitbird.reasons import Failure

ERROR_PAGE = b"<!doctype html><html><head><title>Error</title></head><body><h1>Something went wrong</h1></body></html>"
SIGN_IN_PAGE = (
    b"<!doctype html><html><head><title>Sign in</title></head><body><h1>Sign in</h1>"
    b'<form method="post"><input name="user"><input name="password" type="password"></form></body></html>'
)
_HTML = {"content-type": "text/html; charset=utf-8"}
_SIGN_IN = r"(?i)\b(log|sign)[-_]?in\b"
_OTHER_HOST = "https://sso.invalid"
_OF_VALUES, _REDIRECTS = (Kind.WRONG_VALUE, Kind.MISSING_VALUE), (Kind.SIGN_IN_ELSEWHERE, Kind.SIGN_IN_HERE)
_OF_ANSWERS = (Kind.ERROR_STATUS, Kind.ERROR_PAGE, Kind.EMPTY_BODY, *_OF_VALUES, *_REDIRECTS)
_MEDIA_TYPE = re.compile(r"(?:application|text|image|audio|video|font)/[a-z.+-]{2,40}")
_LONG_PAGE = 4000


class Answers(Rehearsal):
    async def record(self, check: Prepared[Any], context: Context) -> Result:
        recorder = Recorder(context.http)
        self._exchanges = recorder.exchanges
        return await check.probe(check, replace(context, http=recorder))

    async def faults(self, check: Prepared[Any]) -> list[Fault]:
        self._values = [self._values_of(exchange.response) for exchange in self._exchanges]
        found, met = [], set()
        for at, exchange in enumerate(self._exchanges):
            step = at + 1 if self.written.steps else None
            for kind in _OF_ANSWERS:
                if cause := _why_not(kind, exchange, bool(self._values[at])):
                    self.left_out.append((Fault(kind, step), cause))
                else:
                    subjects = self._values[at] if kind in _OF_VALUES else [""]
                    found += [Fault(kind, step, subject) for subject in subjects]
            found.append(self.slow_fault(step))
            if (own := exchange.response.certificates[:1]) and own not in met:
                met.add(own)
                found.append(Fault(Kind.EXPIRING, step))
        if not met:
            self.left_out.append((Fault(Kind.EXPIRING), "there is no TLS"))
        return found

    async def play(self, check: Prepared[Any], fault: Fault | None) -> Result:
        player = Player(self._with(fault) if fault else self._exchanges)

        async def probe(_: Prepared[Any], context: Context) -> Result:
            return replace(await check.probe(check, context), duration=player.elapsed)

        return await run(replace(check, probe=probe), replace(self.context, http=player, clock=player.clock))

    def candidates(self, fault: Fault) -> Iterator[Addition]:
        at = (fault.step or 1) - 1
        if fault.kind is Kind.SLOW:
            return time_limits(self.seconds)
        if fault.kind is Kind.EXPIRING:
            return day_limits(self._exchanges[at].response.certificates[0])
        return (Addition(expect, fault.step) for expect in self._expectations(fault, at))

    def _expectations(self, fault: Fault, at: int) -> Iterator[dict[str, Any]]:
        response, values = self._exchanges[at].response, self._values[at]
        if fault.kind in _OF_VALUES:
            yield from filter(None, [values[fault.subject].expectation])
            return
        if fault.kind in _REDIRECTS:
            http = self.written.steps[at].http if self.written.steps else self.written.http
            if http and is_plain_address(http.url):  # As written, so that its references stay references.
                yield {"final_url": http.url}
            yield {"final_url": {"not_matches": _SIGN_IN}}
        if fault.kind is not Kind.ERROR_STATUS:
            yield from filter(None, (value.expectation for value in values.values()))
            yield from _signs_of(response) if self._exchanges[at].request.method != "HEAD" else ()
        yield {"status": response.status}

    def _values_of(self, response: Response) -> dict[str, Value]:
        masker = self.context.references.masker
        try:
            return {value.path: value for value in values_in(json_of(response, masker), masker)}
        except Failure:
            return {}

    def _with(self, fault: Fault) -> list[Exchange]:
        exchanges, at = list(self._exchanges), (fault.step or 1) - 1
        real = exchanges[at]
        if fault.kind is Kind.EXPIRING:
            own = real.response.certificates[0]
            for position, exchange in enumerate(exchanges):
                chain = tuple(near_its_end(one) if one == own else one for one in exchange.response.certificates)
                exchanges[position] = replace(exchange, answers=(replace(exchange.response, certificates=chain),))
        elif fault.kind is Kind.SLOW:
            exchanges[at] = replace(real, seconds=real.seconds + delay_for(self.seconds))
        else:
            exchanges[at] = replace(real, answers=_spoiled(real.response, fault, self._values[at]))
        return exchanges


def _why_not(kind: Kind, exchange: Exchange, has_values: bool) -> str | None:
    response = exchange.response
    if response.status >= (500 if kind is Kind.ERROR_STATUS else 300):
        return f"the expected status is {response.status}"
    if kind is Kind.ERROR_PAGE and exchange.request.method == "HEAD":
        return "the answer to HEAD has no body"
    if kind is Kind.EMPTY_BODY and not response.body.strip():
        return "the body is empty anyway"
    if kind in _OF_VALUES and not has_values:
        return "there is no JSON value with a plain name"
    is_its_end = kind is Kind.SIGN_IN_HERE or (kind is Kind.SIGN_IN_ELSEWHERE and response.url != exchange.url)
    if is_its_end and re.search(_SIGN_IN, urlsplit(response.url.text).path):
        return "it ends on a sign-in page anyway"
    return None


def _spoiled(real: Response, fault: Fault, values: dict[str, Value]) -> tuple[Response, ...]:
    if fault.kind in _REDIRECTS:
        url = parse_url((real.url.origin.text if fault.kind is Kind.SIGN_IN_HERE else _OTHER_HOST) + "/login")
        page = replace(rewritten(real, 200, SIGN_IN_PAGE, _HTML), url=url)
        return rewritten(real, 302, b"", {"location": url.text}), page
    if fault.kind in _OF_VALUES:
        value = values[fault.subject]
        spoil = value.made_wrong if fault.kind is Kind.WRONG_VALUE else value.removed
        # The byte order mark overrules whichever charset the header names.
        return (rewritten(real, real.status, spoil(real.text).encode("utf-8-sig")),)
    if fault.kind is Kind.EMPTY_BODY:
        return (rewritten(real, real.status, b""),)
    return (rewritten(real, 500 if fault.kind is Kind.ERROR_STATUS else 200, ERROR_PAGE, _HTML),)


def _signs_of(response: Response) -> Iterator[dict[str, Any]]:
    """That this is the working answer, and not another or none."""
    text, media_type = response.text.strip(), response.content_type.partition(";")[0].strip()
    if text.lower() in HEALTHY:
        yield {"body": text}
    if media_type.lower() == "text/html":
        yield from ({"body": {"contains": mark}} for mark in marks_in(text))
        if len(text) >= _LONG_PAGE:
            yield {"body": {"length": {"gt": _LONG_PAGE // 4}}}
    elif _MEDIA_TYPE.fullmatch(media_type):
        yield {"headers": {"content-type": {"contains": media_type}}}
    yield {"body": {"length": {"gt": 0} if text else 0}}
