"""Tells people. A page is sent in the background, so that a slow channel never delays a rollback."""

import asyncio
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from pitbird.errors import InputError
from pitbird.guard.alarms import Alarm
from pitbird.guard.clock import Clock
from pitbird.guard.narration import HEADLINES, Say, sentence
from pitbird.guard.record import Actor, Cause, Finished, Paged, spell_time
from pitbird.guard.store import Watch
from pitbird.notify.channels import Channel
from pitbird.notify.delivery import Delivery, deliver
from pitbird.notify.message import Notification
from pitbird.references import References

_WITHIN_S = 30.0


def summary_of(watch: Watch) -> dict[str, Any]:
    """The `guard` of a webhook's body."""
    state = watch.known
    header, finished = state.header, state.finished
    return {
        "id": header.guard,
        "release": header.release,
        "started_at": spell_time(header.at),
        "phase": state.phase,
        "outcome": finished and finished.outcome,
        "reason": finished.reason if finished else state.decided and state.decided.reason,
        "decided_after_s": finished and finished.decided_after_s,
        "record": str(watch.file.path),
    }


class Pager:
    def __init__(
        self,
        watch: Watch,
        channels: Mapping[str, Channel],
        references: References,
        clock: Clock,
        say: Say,
        by: Actor,
    ) -> None:
        self._watch, self._channels, self._references = watch, channels, references
        self._clock, self._say, self._by = clock, say, by
        self._raised: set[Cause] = set()
        self._sending: list[asyncio.Task[None]] = []

    def page(self, alarms: Iterable[Alarm]) -> None:
        """Once for each cause, whoever raises it."""
        state = self._watch.known
        for cause, message in alarms:
            if cause in self._raised or cause in state.paged:
                continue
            self._raised.add(cause)
            self._say(f"{'Would page' if state.header.dry_run else 'PAGE'}: {message}")
            if not state.header.dry_run:
                self._sending.append(asyncio.create_task(self._page(cause, message)))

    async def settle(self) -> None:
        sending, self._sending = self._sending, []
        await asyncio.gather(*sending)

    async def announce(self, finished: Finished) -> None:
        """News, which opens no incident. It resolves one only if the service has been shown to be well."""
        state = self._watch.known
        if state.header.dry_run:
            return
        is_well = finished.outcome == "promoted" or bool(state.verified and state.verified.recovered)
        await self._send(
            Notification(
                "guard.finished",
                f"{self._subject}: {HEADLINES[finished.outcome].lower()}",
                sentence(finished.reason),
                severity="info",
                dedup_key=self._incident,
                resolves=is_well and bool(state.paged),
                payload={"guard": summary_of(self._watch)},
            )
        )

    @property
    def _subject(self) -> str:
        return f"pitbird guard {self._watch.known.header.subject}"

    @property
    def _incident(self) -> str:
        return f"pitbird/{self._watch.folder.parent.name}/{self._watch.folder.name}"

    async def _page(self, cause: Cause, message: str) -> None:
        raised_at = self._clock.now()
        payload = {"guard": summary_of(self._watch) | {"cause": cause.value, "message": message, "by": self._by}}
        text = f"{message}\nRecord: {self._watch.file.path}"
        title = f"{self._subject}: {message.partition(': ')[0]}"
        results = await self._send(Notification("guard.page", title, text, dedup_key=self._incident, payload=payload))
        paged = Paged(
            at=self._clock.now(),
            by=self._by,
            cause=cause,
            message=message,
            raised_at=raised_at,
            delivered=tuple(name for name, result in results.items() if result.status == "delivered"),
            failed={name: result.error or "" for name, result in results.items() if result.status == "failed"},
        )
        # A full disk may be the very thing that people are paged about.
        with suppress(OSError, InputError):
            self._watch.write(paged)

    async def _send(self, notification: Notification) -> dict[str, Delivery]:
        results = await deliver(self._channels, notification, self._references, within=_WITHIN_S)
        for name, result in results.items():
            if result.status == "failed":
                self._say(f"The channel {name} did not take {notification.event}: {result.error}")
            elif result.error:
                self._say(f"The channel {name} took {notification.event} only in part: {result.error}")
        return results
