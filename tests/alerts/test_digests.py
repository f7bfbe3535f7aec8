from html import escape

from pitbird.alerts.digests import MOST_BYTES, MOST_ITEMS
from pitbird.alerts.policy import OPENED, RESOLVED
from pitbird.alerts.troubles import Policy
from pitbird.notify.posting import encoded
from tests.alerts.rig import UNUSED_URL, trouble

PAGERDUTY = {"routing_key": "0123456789", "url": UNUSED_URL}


def test_alerts_are_gathered_for_five_seconds_from_the_first_of_their_event(rig):
    rig.report(trouble("a"))
    rig.wait(4)
    rig.report(trouble("b"))
    rig.clear("a")
    assert rig.attempt() == []
    rig.wait(1)
    assert [len(said.payload["alerts"]) for _, said in rig.attempt()] == [2]
    rig.clear("b")
    assert rig.heard() == [("ops", RESOLVED, ["a", "b"])]


def test_what_opens_resolves_and_opens_inside_the_window_is_told_in_order(rig):
    rig.report(trouble("a"))
    rig.clear("a")
    rig.report(trouble("a"), trouble("b"))
    sent = [said for _, said in rig.sent()]
    assert [[(item["monitor"], item["status"], item["state"]) for item in said.payload["alerts"]] for said in sent] == [
        [("a", "down", "open"), ("b", "down", "open")],
        [("a", "up", "resolved")],
        [("a", "down", "open")],
    ]


def test_an_alert_that_gets_worse_inside_the_window_is_listed_once_at_its_worst(rig):
    rig.report(trouble(severity="warning"), trouble(severity="critical"))
    [(_, said)] = rig.sent()
    assert [item["severity"] for item in said.payload["alerts"]] == ["critical"]


def test_five_thousand_alerts_are_all_listed_for_a_webhook_and_one_message_for_slack(rig):
    rig.with_channel("chat", slack=UNUSED_URL)
    both = Policy(("ops", "chat"))
    rig.report(*(trouble(f"m{n}", policy=both, message="<é>" * (300 if n < 600 else 1)) for n in range(5000)))
    sent = rig.sent()
    parts = [said.payload["alerts"] for channel, said in sent if channel == "ops"]
    assert [item["monitor"] for part in parts for item in part] == [f"m{n}" for n in range(5000)]
    assert all(len(part) <= MOST_ITEMS and len(encoded(part)) <= MOST_BYTES + 1 for part in parts)
    [chat] = [said for channel, said in sent if channel == "chat"]
    *lines, last = chat.text.splitlines()
    assert (chat.title, last) == ("5,000 alerts: M0, M1, M10 and 4,997 more", f"… and {5000 - len(lines):,} more")
    assert len(escape(chat.text).encode()) <= 3000


def test_pagerduty_gets_one_incident_for_each_alert_and_resolves_it_by_the_same_key(rig):
    rig.with_channel("ops", pagerduty=PAGERDUTY).report(trouble("a"), trouble("b"))
    rig.clear("b")
    b, a = (alert.id for alert in rig.alerts())
    assert [(said.dedup_key, said.resolves) for _, said in rig.sent()] == [(a, False), (b, False), (b, True)]


def test_a_waiting_digest_is_made_anew_when_its_channel_changes_type(rig):
    rig.with_channel("ops", slack=UNUSED_URL).report(trouble("a"), trouble("b"))
    rig.wait(5)
    rig.with_channel("ops", pagerduty=PAGERDUTY)
    assert rig.heard() == [("ops", OPENED, ["a"]), ("ops", OPENED, ["b"])]
    assert [delivery.state for delivery in rig.deliveries()] == ["cancelled", "delivered", "delivered"]


def test_one_alert_is_told_with_its_reason_and_its_end_with_its_length(rig):
    rig.report(trouble())
    rig.wait(90)
    rig.clear("api")
    url = rig.alerts()[0].url
    assert [(said.title, said.text) for _, said in rig.sent()] == [
        ("API (down)", f"no answer\nSince 2027-01-15 08:00:00 UTC\n{url}"),
        ("Resolved: API (was down)", f"Resolved after 1m30s: recovered\nIt was: no answer\n{url}"),
    ]
