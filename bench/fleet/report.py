"""What `bench.fleet` prints: the figures of each load, what it missed, and the sizing that follows."""

from statistics import median, quantiles
from typing import NamedTuple

from bench.fleet.meters import NATS, POSTGRES, Window
from pitbird.monitors.kind import MONITOR
from pitbird.monitors.state import SLACK_S

PARTS = ("api", "scheduler", "worker", POSTGRES, NATS)
MILLION, EVERY_S = 1_000_000, 60

_ROLL_UPS_WITHIN_S = 60


class Load(NamedTuple):
    monitors: int
    every: int
    locations: int
    """How many agents check each monitor. With none, the server does."""
    seconds: float

    @property
    def rate(self) -> float:
        return self.monitors * max(self.locations, 1) / self.every

    def __str__(self) -> str:
        where = {0: "the server", 1: "one agent each"}.get(self.locations, f"{self.locations} agents each")
        return f"{self.monitors:,} monitors every {self.every} s, checked by {where}: {self.rate:,.0f} checks a second"


def delay(window: Window, percentile: int) -> float:
    return quantiles(window.delays.values(), n=100)[percentile - 1] if len(window.delays) > 1 else float("inf")


def misses(window: Window) -> list[str]:
    found = {
        f"{len(window.gaps):,} results were not stored, which were due between second "
        f"{min(window.gaps, default=0):.0f} and {max(window.gaps, default=0):.0f}": window.gaps,
        f"the p99 of the delay is over {SLACK_S:g} s": delay(window, 99) > SLACK_S,
        f"monitors were stale or unknown, such as {', '.join(window.unknown[:5])}": window.unknown,
        f"{window.false_alerts:,} alerts were about healthy monitors or locations": window.false_alerts,
        f"{window.missing_alerts:,} failing monitors have no alert": window.missing_alerts,
        "alerts were filed under no incident": window.alerts and not window.incidents,
        f"roll-ups are {window.roll_ups_overdue_s:.0f} s behind": window.roll_ups_overdue_s > _ROLL_UPS_WITHIN_S,
    }
    refusals = [f"{count} times, {what}" for what, count in window.refusals.items()]
    return [miss for miss, is_so in found.items() if is_so] + refusals


def show(load: Load, window: Window, messages: int) -> None:
    results = load.rate * window.seconds
    rows = {
        "Healthy monitors' results stored, of those due": f"{window.stored:,} of {window.due:,}",
        "From due to stored": f"p50 {delay(window, 50):.2f} s, p99 {delay(window, 99):.2f} s",
        "Monitors that were stale or unknown": f"{len(window.unknown):,}",
        "Since the deploy": f"{window.alerts:,} alerts, {window.resolved:,} of them resolved, "
        f"{window.incidents:,} incidents, {messages:,} messages",
        **{
            f"`{path}`": f"median {median(took) * 1000:,.0f} ms, slowest {max(took) * 1000:,.0f} ms, of {len(took)}"
            for path, took in sorted(window.answers.items())
        },
        "The writer's lock is held": f"{window.lock_share:.0%} of the time, in {len(window.locked):,} samples",
        "The oldest roll-up has waited": f"{window.roll_ups_overdue_s:.0f} s",
        "The database grew by": f"{window.grown_by / 1e6:.1f} MB: {window.grown_by / results:.0f} bytes a result",
        "Write-ahead log": f"{window.logged / window.seconds / 1e6:.2f} MB a second",
    }
    print(f"\n| For {window.seconds:g} s | |\n|---|---|")
    print(*(f"| {name} | {value} |" for name, value in rows.items()), sep="\n")
    print("\n| Part | Share of a core | For 1,000 checks a second | Memory |\n|---|---|---|---|")
    cores, memory = _with_total(window.cores), _with_total(window.megabytes)
    for part, share in cores.items():
        print(f"| {part} | {share:.1%} | {share * 1000 / load.rate:.1%} | {memory[part]:,.0f} MB |")
    print("\n" + ("\n".join(f"MISSED: {miss}." for miss in misses(window)) or "On schedule."), flush=True)


def _with_total(figures: dict[str, float]) -> dict[str, float]:
    ours = {part: figures[part] for part in PARTS}
    return ours | {"The cluster": sum(ours.values())} | figures


def show_sizing(measured: dict[Load, Window]) -> None:
    print(f"\n## PROJECTION, not measured: {MILLION:,} monitors every {EVERY_S} s\n")
    print("Each share above, times the ratio of the rates. docs/speed.md says where that errs.\n")
    columns = ("Checked by", "Checks a second", *(f"{part}, cores" for part in PARTS), "The lock", "WAL", "First bound")
    print("|", " | ".join(columns), "|\n" + "|---" * len(columns) + "|")
    for load, window in measured.items():
        where = {0: "The server", 1: "1 location"}.get(load.locations, f"{load.locations} locations")
        if misses(window):
            print(f"| {where} | None, since the measured load was not kept on schedule |")
            continue
        rate = load._replace(monitors=MILLION, every=EVERY_S).rate
        times = rate / load.rate
        # Neither can be spread over processes.
        bounds = {"The one writer's lock": window.lock_share, "The leading scheduler's core": window.cores["scheduler"]}
        bound, share = max(bounds.items(), key=lambda pair: pair[1])
        cells = (
            *(where, f"{rate:,.0f}"),
            *(f"{window.cores[part] * times:.1f}" for part in PARTS),
            *(f"{window.lock_share * times:.0%}", f"{window.logged / window.seconds * times / 1e6:.0f} MB/s"),
            f"{bound}, full at {round(MILLION / (share * times), -4):,.0f} monitors",
        )
        print("|", " | ".join(cells), "|")
    print(f"\nPast its bound, a load needs several installations. A project holds up to {MONITOR.most:,} monitors.")
