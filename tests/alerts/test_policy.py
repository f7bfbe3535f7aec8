from hypothesis import given
from hypothesis import strategies as st

from pitbird.alerts import policy
from pitbird.alerts.policy import OPENED, REMINDER, RESOLVED, State
from pitbird.alerts.troubles import Policy
from tests.alerts.rig import trouble

FULL = Policy(("ops",), remind_every=600, escalate_after=900, escalate_to=("boss",))


class Timeline:
    def __init__(self, rules=FULL, **first):
        self.rules, self.now, self.said = rules, 0, []
        self._take(policy.opened("a", trouble(policy=rules, **first), 0))

    def _take(self, step):
        self.alert = step.alert
        self.said += [(self.now, *news) for news in step.news]
        return self

    def until(self, time):
        while (due := policy.due_at(self.alert)) is not None and due <= time:
            self.now = max(self.now, due)
            self._take(policy.waited(self.alert, self.now))
        self.now = time
        return self

    def run(self, rules=None, **facts):
        self.rules = rules or self.rules
        return self._take(policy.observed(self.alert, trouble(policy=self.rules, **facts), self.now))

    def acknowledge(self):
        return self._take(policy.acknowledged(self.alert, self.now, "ana", None))

    def resolve(self):
        return self._take(policy.resolved(self.alert, self.now, "recovered"))

    def hush(self, until):
        return self._take(policy.hushed(self.alert, until))


def test_further_bad_runs_say_nothing():
    assert Timeline().until(60).run().until(120).run(message="still").said == [(0, "ops", OPENED)]


def test_an_unanswered_alert_is_repeated_and_escalated_and_everybody_hears_its_end():
    assert Timeline().until(1300).resolve().until(9000).said == [
        (0, "ops", OPENED),
        (600, "ops", REMINDER),
        (900, "boss", OPENED),
        (1200, "ops", REMINDER),
        (1200, "boss", REMINDER),
        (1300, "ops", RESOLVED),
        (1300, "boss", RESOLVED),
    ]


def test_acknowledging_stops_reminders_and_escalation():
    said = Timeline().until(100).acknowledge().until(5000).run().resolve().said
    assert said == [(0, "ops", OPENED), (5000, "ops", RESOLVED)]


def test_getting_worse_opens_an_acknowledged_alert_again_and_restarts_its_clocks():
    line = Timeline(severity="warning").acknowledge().until(2000).run(severity="critical").until(2900)
    assert (line.alert.state, line.alert.acknowledged_by) == (State.OPEN, None)
    assert line.said[1:] == [(2000, "ops", OPENED), (2600, "ops", REMINDER), (2900, "boss", OPENED)]


def test_getting_worse_does_not_put_off_an_escalation():
    assert (900, "boss", OPENED) in Timeline().until(800).run(level=1).until(900).said


def test_only_a_new_peak_is_worse():
    line = Timeline(level=2).run(level=1, severity="warning").run(level=2).until(1).run(level=3)
    assert line.said == [(0, "ops", OPENED), (1, "ops", OPENED)]


def test_a_changed_policy_tells_new_channels_and_old_ones_still_hear_the_end():
    said = Timeline().until(5).run(Policy(("chat",))).until(5000).resolve().resolve().said
    assert said == [(0, "ops", OPENED), (5, "chat", OPENED), (5000, "ops", RESOLVED), (5000, "chat", RESOLVED)]


def test_a_hush_holds_reminders_and_escalation_until_it_ends():
    said = Timeline().hush(7200).until(7200).said
    assert said == [(0, "ops", OPENED), (7200, "ops", REMINDER), (7200, "boss", OPENED)]


def test_a_reported_run_ends_a_hush():
    assert Timeline().hush(7200).until(100).run().until(600).said[-1] == (600, "ops", REMINDER)


def test_a_server_that_was_stopped_for_a_week_sends_one_reminder():
    step = policy.waited(Timeline(Policy(("ops",), 600)).alert, 604800)
    assert (step.news, policy.due_at(step.alert)) == ((("ops", REMINDER),), 605400)


channels = st.lists(st.sampled_from("abc"), max_size=3).map(tuple)
waits = st.none() | st.integers(100, 900)
policies = st.builds(Policy, channels, waits, waits, channels)


@given(policies, st.lists(st.tuples(st.integers(0, 1000), policies, st.integers(0, 3), st.booleans()), max_size=8))
def test_whoever_hears_anything_hears_an_opening_first_and_one_end_last(first, turns):
    line = Timeline(first)
    for wait, rules, level, acknowledges in turns:
        line.until(line.now + wait).run(rules, level=level)
        if acknowledges:
            line.acknowledge()
    line.resolve().until(line.now + 5000)
    for channel in {channel for _, channel, _ in line.said}:
        events = [event for _, to, event in line.said if to == channel]
        assert (events[0], events[-1], events.count(RESOLVED)) == (OPENED, RESOLVED, 1)
