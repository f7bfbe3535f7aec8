"""Signs of life from the server's own loops, for `/healthz`."""

from time import monotonic


class Vitals:
    def __init__(self) -> None:
        self._due: dict[str, float] = {}

    def beat(self, name: str, *, next_within: float) -> None:
        """A loop calls it after each round that did its work."""
        self._due[name] = monotonic() + next_within

    def lagging(self) -> list[str]:
        return [name for name, due in self._due.items() if due < monotonic()]
