"""The bar that a terminal shows during a canary. Importing rich is slow, so only a terminal pays for it."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.spinner import Spinner
from rich.table import Table

from pitbird.canary.verdict import Verdict
from pitbird.units import format_duration


@contextmanager
def live_bar(duration_s: float, colours: Mapping[str, str]) -> Iterator[Callable[[Verdict], None]]:
    """Gives a function that takes the verdict so far."""
    started, spinner, state = time.monotonic(), Spinner("dots"), "checking"

    def show(verdict: Verdict) -> None:
        nonlocal state
        hint = "; Ctrl-C shows the rollback now" if verdict is Verdict.BROKEN else " so far"
        state = f"[{colours[verdict]}]{verdict}[/]{hint}"

    def draw() -> Table:
        elapsed, row = time.monotonic() - started, Table.grid(padding=(0, 1))
        if elapsed < duration_s:
            bar = ProgressBar(duration_s, elapsed, width=20, complete_style="yellow")
            row.add_row(spinner, bar, f"{format_duration(round(duration_s - elapsed))} left,", state)
        else:
            row.add_row(spinner, "finishing" if duration_s else "checking")
        return row

    with Live(console=Console(stderr=True), get_renderable=draw, transient=True, redirect_stdout=False):
        yield show
