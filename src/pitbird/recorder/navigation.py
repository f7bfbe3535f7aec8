"""Tells a navigation that the person asked the browser for from one that a page caused."""

from dataclasses import dataclass, field
from urllib.parse import urldefrag

from pitbird.recorder.messages import Arrival


@dataclass(slots=True)
class Navigations:
    """Of one tab."""

    _announced: set[str] = field(default_factory=set)
    _starts: dict[str, str] = field(default_factory=dict)
    """For each address that was requested, the one at which its redirects began."""

    def announce(self, url: str) -> None:
        """The page says that it is going there."""
        self._announced.add(urldefrag(url).url)

    def request(self, url: str, redirected_from: str | None) -> None:
        if redirected_from is None:
            self._starts[url] = url
        elif redirected_from in self._starts:
            self._starts[url] = self._starts[redirected_from]

    def typed_address(self, arrival: Arrival) -> str | None:
        """As it was typed, since a redirect often ends at an address that is good only once."""
        url = urldefrag(arrival.url).url
        start = self._starts.pop(url, None)
        announced, self._announced = self._announced, set()
        if (start or url) in announced:
            return None
        if not arrival.is_revisit and (arrival.has_referrer or start is None):
            return None
        return arrival.url if start in (url, None) else start
