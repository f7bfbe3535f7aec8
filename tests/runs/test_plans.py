"""Plans, baselines and drift alerts as timelines. Each run's trace is made up, and is judged by the real comparison."""

import pytest
from sqlalchemy import select

from pitbird.alerts.tables import alerts
from pitbird.checks.flow.verdict import judge
from pitbird.db.paging import PageRequest
from pitbird.drift.baselines import Baseline
from pitbird.drift.trace import Counts, Element, Page, Trace, Visit, digest
from pitbird.errors import ConflictError, InputError, NotFoundError
from pitbird.installation.settings import Settings
from pitbird.monitors import baselines, plans, reports, running, service
from pitbird.monitors.kind import MONITOR
from pitbird.monitors.maintenance import MAINTENANCE
from pitbird.monitors.plans_others import accept
from pitbird.monitors.running import HANDLER, RunRequest
from pitbird.monitors.tables import monitor_states
from pitbird.projects import editing, resources
from pitbird.reasons import Failure, Reason
from pitbird.runs import checking
from pitbird.runs import service as runs
from pitbird.runs.handlers import NotWantedError
from pitbird.runs.leases import Leases
from pitbird.schema.monitors import Monitor

SAME, SLOWER, ELSEWHERE = {}, {"waited_ms": 9000}, {"hosts": ("app.test", "other.test")}


def definition(heading="Home", **more):
    flow = {"url": "http://app.test/", "steps": [{"click": {"text": "Go"}}], "outcomes": [{"text": heading}]}
    return {"every": "1h", "flow": flow, **more}


class Desk:
    def __init__(self, db, scope, clock, folder):
        self.db, self.scope, self.clock, self.settings = db, scope, clock, Settings(folder, "http://pitbird.invalid")
        self.leases = Leases("one", {"monitor": HANDLER}, cap=4)

    def do(self, function, *arguments):
        self.clock.now += 1
        with self.db.writing() as tx:
            return function(tx, self.scope, *arguments)

    def create(self, name="shop", **more):
        return self.do(editing.create, self.settings, plans.PLAN, {"id": name, **definition(**more)})

    def edit(self, **more):
        self.do(editing.replace, self.settings, MONITOR, "shop", definition(**more))

    def claim(self):
        (claim,) = self.do(lambda tx, _: self.leases.claim(tx, {True: 1, False: 1}))
        return claim

    def start(self, met=SAME, failure=None, name="shop"):
        """Returns what finishes the run."""
        self.do(plans.trigger, self.settings, name, RunRequest())
        claim = self.claim()
        loaded = self.do(lambda tx, _: running._load(tx, claim))
        plan = checking.made_ready(loaded.supplies, loaded.monitor, Monitor).prepared.spec
        seen = {"hosts": ("app.test",), "visits": (), "waited_ms": 100} | met
        result = judge(plan, loaded.baseline, Trace(definition=plan.definition, passed=not failure, **seen), failure)

        def finish():
            self.do(lambda tx, _: self.leases.finish(tx, claim, running._of_a_flow(loaded, result)))
            return self.do(runs.get, claim.run.id)

        return finish

    def run(self, *arguments, **options):
        return self.start(*arguments, **options)()

    def fail(self):
        return self.run(failure=Failure(Reason.STEP, "step 1: no such element is visible"))

    def promote(self, run=None):
        return self.do(plans.promote, "shop", run and run.id)

    def with_baseline(self):
        self.run()
        return self.promote()

    @property
    def plan(self):
        return self.do(plans.show, self.settings, "shop")

    @property
    def alerts(self):
        rows = self.do(lambda tx, _: tx.all(alerts.select().order_by(alerts.c.key)))
        return [(row.cause, row.severity, "resolved" if row.resolved_at else "open") for row in rows]


@pytest.fixture
def desk(db, scope, clock, tmp_path):
    made = Desk(db, scope, clock, tmp_path)
    made.create()
    return made


def refusal(function, *arguments):
    with pytest.raises(ConflictError) as raised:
        function(*arguments)
    return raised.value.code


def test_drift_is_null_until_a_baseline_exists(desk):
    run = desk.run()
    assert (run.status, run.drift, run.baseline_version, run.results[0]["drift"]) == ("up", None, None, None)
    assert (desk.plan.status, desk.plan.drift, desk.plan.baseline) == ("up", None, None)
    assert desk.promote().version == 1
    run = desk.run()
    assert (run.drift.level, run.baseline_version, desk.plan.drift.severity) == ("healthy", 1, 0)


def test_drift_alerts_at_once_gets_worse_in_the_same_alert_and_recovers(desk):
    desk.with_baseline()
    assert desk.run(SLOWER).drift.severity == 30
    assert (desk.plan.status, desk.alerts) == ("degraded", [("drift", "warning", "open")])
    for _ in range(3):
        desk.run(ELSEWHERE)
    assert desk.alerts == [("drift", "critical", "open")]
    desk.run()
    assert (desk.plan.status, desk.alerts) == ("up", [("drift", "critical", "resolved")])


def test_a_failed_flow_is_an_outage_and_no_drift_alert(desk):
    desk.with_baseline()
    assert [desk.fail().drift.severity for _ in range(2)] == [80, 80]
    assert (desk.plan.status, desk.alerts) == ("down", [("down", "critical", "open")])


def test_a_run_that_could_not_tell_does_not_resolve_drift(desk):
    desk.with_baseline()
    desk.run(ELSEWHERE)
    assert desk.run(failure=Failure(Reason.NO_BROWSER, "it crashed")).drift is None
    assert (desk.plan.status, desk.alerts) == ("unknown", [("drift", "critical", "open")])


def test_promoting_resolves_drift_at_once_and_keeps_every_version(desk):
    first = desk.with_baseline()
    drifted = desk.run(ELSEWHERE)
    assert [desk.promote(drifted).version for _ in range(2)] == [2, 2]
    plan = desk.plan
    assert (plan.status, plan.drift.level, plan.last_result.reason) == ("up", "healthy", "ok")
    assert desk.alerts == [("drift", "critical", "resolved")]
    assert desk.do(lambda tx, _: tx.first(alerts.select())).status == "up"
    kept = desk.do(plans.list_baselines, "shop", PageRequest()).items
    assert [(one.version, one.run_id) for one in kept] == [(2, drifted.id), (1, first.run_id)]
    assert refusal(desk.do, plans.promote, "shop", first.run_id) == "superseded"


def test_promoting_the_present_baseline_again_does_not_resolve_new_drift(desk):
    first = desk.with_baseline()
    desk.run(ELSEWHERE)
    assert desk.do(plans.promote, "shop", first.run_id).version == 1
    assert (desk.plan.status, desk.alerts) == ("degraded", [("drift", "critical", "open")])


def test_promoting_an_earlier_run_leaves_a_plan_that_is_down_down(desk):
    desk.with_baseline()
    drifted = desk.run(ELSEWHERE)
    desk.fail(), desk.fail()
    desk.promote(drifted)
    assert desk.plan.status == "down"
    assert desk.alerts == [("drift", "critical", "resolved"), ("down", "critical", "open")]


def test_only_a_passing_run_of_this_plan_and_its_definition_is_promoted(desk):
    assert refusal(desk.promote) == "no_run"
    desk.create("twin")
    assert refusal(desk.promote, desk.run(name="twin")) == "other_plan"
    passed, failed = desk.run(), desk.fail()
    assert refusal(desk.promote) == refusal(desk.promote, failed) == "not_passing"
    assert refusal(desk.promote, desk.do(plans.trigger, desk.settings, "shop", RunRequest())) == "not_passing"
    desk.edit(heading="Welcome")
    assert refusal(desk.promote, passed) == "outdated"
    desk.edit(name="Renamed, with its steps as they were")
    assert desk.promote(passed).version == 1


def test_an_edited_flow_has_no_drift_until_a_new_baseline(desk):
    desk.with_baseline()
    desk.run(ELSEWHERE)
    desk.edit(heading="Welcome")
    assert (desk.plan.baseline.outdated, desk.plan.drift) == (True, None)
    run = desk.run(ELSEWHERE)
    assert (run.status, run.drift, run.baseline_version) == ("up", None, None)
    assert desk.alerts == [("drift", "critical", "resolved")]
    assert (desk.promote().version, desk.plan.baseline.outdated) == (2, False)


def test_a_run_that_was_compared_with_an_older_baseline_raises_nothing(desk):
    desk.with_baseline()
    drifted = desk.run(ELSEWHERE)
    finish = desk.start(ELSEWHERE)
    desk.promote(drifted)
    run = finish()
    assert (run.drift.level, run.baseline_version) == ("critical", 1)
    assert (desk.plan.status, desk.alerts) == ("up", [("drift", "critical", "resolved")])


def test_a_run_of_an_older_definition_raises_nothing_and_is_followed_by_a_new_one(desk):
    desk.with_baseline()
    finish = desk.start(ELSEWHERE)
    desk.edit(heading="Welcome")
    finish()
    assert (desk.alerts, desk.claim().run.trigger) == ([], "schedule")


def test_a_paused_plan_can_be_run_and_alerts_nobody(desk):
    desk.with_baseline()
    desk.do(service.set_paused, desk.settings, "shop", True)
    assert [run.status for run in (desk.run(ELSEWHERE), desk.fail(), desk.fail())] == ["degraded", "down", "down"]
    assert (desk.plan.status, desk.alerts) == ("paused", [])


def test_drift_raises_no_alert_while_a_dependency_is_down(desk):
    desk.create("sso")
    desk.edit(depends_on="sso")
    desk.with_baseline()
    for _ in range(2):
        desk.run(failure=Failure(Reason.CONNECT, "refused"), name="sso")
    desk.run(ELSEWHERE)
    assert [cause for cause, _, _ in desk.alerts] == ["down"]


def test_drift_is_silent_during_maintenance_and_alerts_after_it(desk):
    desk.with_baseline()
    window = {"id": "move", "start": "2020-01-01", "end": "2100-01-01", "all": True}
    desk.do(editing.create, desk.settings, MAINTENANCE, window)
    assert (desk.run(ELSEWHERE).drift.level, desk.alerts) == ("critical", [])
    desk.do(editing.remove, MAINTENANCE, "move")
    desk.run(ELSEWHERE)
    assert desk.alerts == [("drift", "critical", "open")]


def test_a_purge_leaves_only_the_last_run_and_the_baselines(desk):
    baseline = desk.with_baseline()
    *_, last = desk.run(), desk.fail(), desk.run(ELSEWHERE)
    desk.do(reports.purge, "shop")
    assert [run.id for run in desk.do(plans.list_runs, "shop", PageRequest()).items] == [last.id, baseline.run_id]
    assert desk.plan.drift.level == "critical"


def test_a_scheduled_run_is_not_executed_once_its_monitor_is_paused(desk):
    desk.do(lambda tx, scope: runs.enqueue(tx, scope, plans.get(tx, scope, "shop"), "schedule"))
    desk.do(service.set_paused, desk.settings, "shop", True)
    claim = desk.claim()
    with pytest.raises(NotWantedError, match="paused"):
        desk.do(lambda tx, _: running._load(tx, claim))


def test_a_monitor_that_is_no_flow_is_no_plan(desk):
    body = {"id": "api", "http": "http://app.test/"}
    with pytest.raises(InputError, match="needs a `flow`"):
        desk.do(editing.create, desk.settings, plans.PLAN, body)
    desk.do(editing.create, desk.settings, MONITOR, body)
    listed = desk.do(resources.list_page, desk.settings, plans.PLAN, plans.PlanFilters())
    assert [plan.id for plan in listed.items] == ["shop"]
    for function, *arguments in (
        (plans.show, desk.settings, "api"),
        (plans.trigger, desk.settings, "api", RunRequest()),
        (plans.promote, "api", None),
        (plans.list_runs, "api", PageRequest()),
        (plans.list_baselines, "api", PageRequest()),
    ):
        with pytest.raises(NotFoundError):
            desk.do(function, *arguments)


def test_a_files_baseline_is_imported_only_if_its_version_is_higher(desk):
    def offer(version, trace):
        return desk.do(baselines.import_all, {"shop": Baseline(version=version, trace=trace)})["shop"]

    assert desk.do(baselines.current) == {}
    desk.with_baseline()
    first = desk.do(baselines.current)["shop"].trace
    desk.promote(desk.run(ELSEWHERE))
    second = desk.do(baselines.current)["shop"]
    assert [offer(1, first), offer(2, first), offer(2, second.trace)] == ["superseded", "superseded", "same"]
    assert desk.do(baselines.current) == {"shop": second}
    assert offer(7, first) == "newer"
    assert desk.do(baselines.current) == {"shop": Baseline(version=7, trace=first)}
    assert (desk.run().baseline_version, desk.promote().version) == (7, 8)


def signing_in(button, hosts=("app.test",)):
    element = Element(role=digest("button"), name=digest(button), place=digest(""))
    return {"visits": (Visit(number=(1,), documents=1, element=element),), "hosts": hosts}


def behind_the_shop(desk, *names, met=SAME):
    for name in names:
        desk.create(name, depends_on=["shop"])
    for name in ("shop", *names):
        desk.run(met, name=name)
        desk.do(plans.promote, name, None)


def test_a_dependencys_drift_is_one_alert_and_one_acceptance_that_leaves_an_apps_own_drift(desk):
    behind_the_shop(desk, "same", "not-run", "own", met=signing_in("Sign in"))
    for name in ("shop", "same"):
        desk.run(signing_in("Log in"), name=name)
    assert desk.alerts == [("drift", "critical", "open")]
    desk.run(signing_in("Log in", ELSEWHERE["hosts"]), name="own")
    assert desk.do(accept, "shop", plans.Promotion(others_too=True)).others == ["not-run", "own", "same"]
    assert desk.alerts == [("drift", "critical", "resolved"), ("drift", "critical", "open")]
    assert [desk.do(plans.show, desk.settings, name).status for name in ("same", "own")] == ["up", "degraded"]
    assert desk.run(signing_in("Log in"), name="not-run").drift.severity == 0
    assert desk.do(accept, "shop", plans.Promotion(others_too=True)).others == []


def test_an_apps_own_drift_stays_open_when_its_last_run_says_nothing_of_it(desk):
    behind_the_shop(desk, "own", met=signing_in("Sign in"))
    desk.run(signing_in("Sign in", ELSEWHERE["hosts"]), name="own")
    desk.run(failure=Failure(Reason.LATE, "it waited"), name="own")
    desk.run(signing_in("Log in"))
    assert desk.do(accept, "shop", plans.Promotion(others_too=True)).others == ["own"]
    assert desk.alerts == [("drift", "critical", "open"), ("drift", "critical", "resolved")]


def test_an_apps_last_page_has_its_own_alert_even_in_the_words_of_its_dependencys(desk):
    def ending_on(page):
        seen = Page(structures=(digest(page),), form=digest(""), counts=Counts())
        return {"visits": (Visit(number=(), documents=1, page=seen),)}

    behind_the_shop(desk, "app", met=ending_on("home"))
    for name in ("shop", "app"):
        desk.run(ending_on(name), name=name)
    assert desk.alerts == [("drift", "warning", "open")] * 2


def test_others_with_no_baseline_get_their_own_last_run_if_it_met_the_same(desk):
    for name, button in (("alike", "Sign in"), ("unlike", "Buy")):
        desk.create(name)
        desk.run(signing_in(button), name=name)
    desk.run(signing_in("Sign in"))
    assert desk.do(accept, "shop", plans.Promotion(others_too=True)).others == ["alike"]


def test_a_rejected_password_alerts_without_waiting_for_a_dependency_and_the_held_add_nothing(desk):
    behind_the_shop(desk, "app")
    desk.run(failure=Failure(Reason.CREDENTIALS, "rejected"), name="app")
    for name in ("shop", "app"):
        desk.run(failure=Failure(Reason.ACCOUNT_HELD, "held"), name=name)
    assert desk.alerts == [("credentials", "critical", "open")]


def test_a_hold_that_no_monitor_began_is_told_once(desk):
    behind_the_shop(desk, "app")
    for name in ("app", "shop", "app"):
        desk.run(failure=Failure(Reason.ACCOUNT_HELD, "held"), name=name)
    assert desk.alerts == [("credentials", "critical", "open")]
    desk.run(name="app")
    assert desk.alerts == [("credentials", "critical", "resolved")]


@pytest.mark.parametrize("reason", [Reason.CREDENTIALS, Reason.ACCOUNT_HELD, Reason.LATE])
def test_a_flow_that_was_held_or_late_does_not_wait_out_its_interval(desk, reason):
    run = desk.run(failure=Failure(reason, "not tried"))
    look_at = desk.do(lambda tx, _: tx.scalar(select(monitor_states.c.look_at)))
    assert look_at == pytest.approx(desk.clock.now + 300, abs=10), run.message
