import pytest

from tests.flows.rig import SEES_DASHBOARD

EMPTY = "<p>No orders</p>"
ORDER = "<div><h3>Order 7</h3><button>Open</button><button>Cancel</button></div>"
CARD = ORDER.replace("<div>", "<div class=card>")
PANEL = "<div class=card>Your plan <button>Upgrade</button></div>"


@pytest.mark.parametrize(
    ("before", "after", "reason"),
    [
        (f"<div>{ORDER}</div>", f"<div>{EMPTY}</div>", "ok"),
        (f"{PANEL}{EMPTY}", f"{PANEL}{CARD}", "ok"),
        (CARD, CARD.replace("<button>Cancel</button>", ""), "drift"),
        (EMPTY, "<div class=card>Your code <input></div>", "drift"),
        ("<header><div>Ada <button>Sign out</button></div></header>", "<header><div>Ada</div></header>", "drift"),
        ("<div><div><button>Export</button></div></div>", "", "drift"),
    ],
)
def test_a_lists_only_card_may_come_and_go_but_other_controls_may_not(flows, site, before, after, reason):
    flow = {"url": site.serve("/", f"<h1>Dashboard</h1>{before}"), "outcomes": [SEES_DASHBOARD]}
    flows.baseline(flow)
    site.serve("/", f"<h1>Dashboard</h1>{after}")
    assert flows.run(flow).reason == reason
