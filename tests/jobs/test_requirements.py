import pytest

from pitbird.errors import ConflictError, InputError
from pitbird.jobs.kinds import JOB, TEST
from pitbird.projects import resources
from pitbird.projects.shared_steps import SHARED_STEPS
from pitbird.requirements import documents
from pitbird.requirements.kind import REQUIREMENT, RequirementFilters
from pitbird.runs import pruning
from pitbird.runs.leases import LEASE_S
from tests.jobs.office import NEVER_DIALLED


def coverage(office, id="both"):
    shown = office.show(REQUIREMENT, id).coverage
    for wanted in ("covered", "failing", "missing"):
        page = office.call(resources.list_page, office.settings, REQUIREMENT, RequirementFilters(coverage=wanted))
        assert (id in [one.id for one in page.items]) == (wanted == shown)
    return shown


@pytest.fixture
def covered(office):
    office.create(REQUIREMENT, "both", tests=["a", "b"])
    return office.run(TEST, "a", "ok"), office.run(TEST, "b", "ok")


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("ok", "slow", "covered"),
        ("ok", "status", "failing"),
        ("ok", "no_browser", "missing"),
        ("ok", None, "missing"),
        ("status", None, "failing"),
        ("no_browser", "status", "failing"),
    ],
)
def test_coverage_takes_a_pass_of_every_test(office, a, b, expected):
    office.create(REQUIREMENT, "both", tests=["a", "b"])
    runs = [reason and office.run(TEST, test, reason) for test, reason in (("a", a), ("b", b))]
    assert coverage(office) == expected
    assert [one.run for one in office.show(REQUIREMENT, "both").evidence] == runs


def test_a_shared_tag_covers_nothing(office):
    office.patch(TEST, "a", tags="checkout")
    office.run(TEST, "a", "ok")
    office.create(REQUIREMENT, "tagged", tags="checkout")
    assert coverage(office, "tagged") == "missing"


def test_a_test_that_passed_in_a_failed_job_covers(office):
    office.add_job("smoke", ["a", "b"])
    office.create(REQUIREMENT, "only-a", tests="a")
    run = office.run(JOB, "smoke", "ok", "status")
    assert (coverage(office, "only-a"), office.show(REQUIREMENT, "only-a").evidence[0].run) == ("covered", run)


def test_only_a_change_to_what_a_test_checks_outdates_its_result(office, covered):
    office.patch(TEST, "a", name="Renamed", tags="web")
    assert coverage(office) == "covered"
    office.patch(TEST, "a", expect={"status": 204})
    assert (coverage(office), office.show(TEST, "a").status) == ("missing", "unknown")


def test_a_run_from_before_an_edit_neither_covers_nor_replaces_a_later_result(office, covered):
    office.add_job("smoke")
    finish = office.begin(JOB, "smoke")
    office.patch(TEST, "a", expect={"status": 204})
    finish("ok")
    assert coverage(office) == "missing"
    finish = office.begin(JOB, "smoke")
    office.patch(TEST, "a", expect={"status": 201})
    office.run(TEST, "a", "status")
    finish("ok")
    assert coverage(office) == "failing"


def test_a_change_deep_in_shared_steps_outdates_a_flow(office):
    office.create(SHARED_STEPS, "inner", steps=[{"click": {"text": "One"}}])
    office.create(SHARED_STEPS, "outer", steps=[{"use": "inner"}])
    office.create(
        TEST, "page", flow={"url": NEVER_DIALLED, "steps": [{"use": "outer"}], "outcomes": [{"text": "Done"}]}
    )
    office.create(REQUIREMENT, "shown", tests="page")
    office.run(TEST, "page", "ok")
    assert coverage(office, "shown") == "covered"
    office.patch(SHARED_STEPS, "inner", steps=[{"click": {"text": "Two"}}])
    assert coverage(office, "shown") == "missing"
    office.run(TEST, "page", "ok")
    assert coverage(office, "shown") == "covered"


def test_a_test_that_is_made_again_starts_without_a_result(office):
    office.run(TEST, "a", "ok")
    office.remove(TEST, "a")
    office.add_tests("a")
    assert office.show(TEST, "a").last_result is None


def test_a_crash_makes_only_the_test_that_was_under_way_unknown(office, covered, clock):
    office.add_job("smoke", ["a", "b"])
    office.begin(JOB, "smoke")
    clock.now += LEASE_S + 1
    office.do(office.leases.end_overdue)
    assert [one.status for one in office.show(REQUIREMENT, "both").evidence] == ["unknown", "up"]


def test_pruning_keeps_the_runs_that_coverage_rests_on(office, covered, clock, monkeypatch):
    monkeypatch.setattr(pruning, "KEPT_FOR_EACH_RESOURCE", 1)
    office.add_job("smoke", "b")
    of_b = office.run(JOB, "smoke", "ok")
    office.patch(JOB, "smoke", tests="a")
    *_, of_a = (office.run(JOB, "smoke", "ok") for _ in range(3))
    clock.now += office.settings.retention + 1
    office.do(pruning.prune, office.settings)
    assert (coverage(office), [run.id for run in office.runs()]) == ("covered", [of_a, of_b])


def test_documents_are_bounded_and_outlast_an_archiving_until_the_retention(office, clock, monkeypatch):
    monkeypatch.setattr(documents, "MOST_DOCUMENTS", 2)
    monkeypatch.setattr(documents, "MAX_SIZE_IN_A_PROJECT", 10)
    office.create(REQUIREMENT, "spec")
    office.call(documents.upload, "spec", "one", b"12345")
    with pytest.raises(ConflictError, match="in all"):
        office.call(documents.upload, "spec", "two", b"123456")
    office.call(documents.upload, "spec", "two", b"1")
    with pytest.raises(ConflictError, match="2 documents"):
        office.call(documents.upload, "spec", "three", b"1")
    for archived_for, left in ((office.settings.retention - 1, 2), (office.settings.retention + 1, 0)):
        office.remove(REQUIREMENT, "spec")
        clock.now += archived_for
        while office.do(documents.prune, office.settings):
            pass
        assert office.create(REQUIREMENT, "spec").documents == left


@pytest.mark.parametrize("name", ["", "..", "a/", "a\nb", "a\x00", "gpj.\u202eexe", "x" * 256])
def test_an_unfit_name_is_refused(office, name):
    office.create(REQUIREMENT, "spec")
    with pytest.raises(InputError, match="name"):
        office.call(documents.upload, "spec", name, b"1")


def test_a_document_comes_back_as_an_attachment_and_only_in_its_project(api, server):
    for id in ("spec", "other"):
        api.ok("POST", "/api/requirements", {"id": id})
    route, content = "/api/requirements/spec/documents", b"<script>alert(1)</script>\xff".ljust(documents.MAX_SIZE)
    made = api.post(route, files={"file": ("../<b>Prüfung; 1.html", content, "text/html")}).json()
    api.ok("PUT", "/api/requirements/spec", {"name": "Edited"})
    assert [(one["name"], one["size"]) for one in api.items(route)] == [("<b>Prüfung; 1.html", len(content))]
    got = api.get(f"{route}/{made['id']}")
    assert (got.content == content, got.headers["content-type"]) == (True, "application/octet-stream")
    assert got.headers["content-disposition"].startswith('attachment; filename="_b_Pr_fung_ 1.html"; filename*=')
    assert got.headers["x-content-type-options"] == "nosniff"
    assert api.post(route, files={"file": ("big", content + b"!")}).status_code == 422
    stranger, viewer = server.client(f"{api.org}-b"), server.client(api.org, "viewer")
    stranger.ok("POST", "/api/requirements", {"id": "spec"})
    assert stranger.get(f"{route}/{made['id']}").status_code == 404
    assert api.get(f"/api/requirements/other/documents/{made['id']}").status_code == 404
    assert viewer.delete(f"{route}/{made['id']}").status_code == 403
    api.ok("DELETE", f"{route}/{made['id']}")
    assert api.items(route) == []


@pytest.mark.parametrize("section", ["requirements", "jobs"])
def test_a_link_to_another_projects_test_is_refused(api, server, section):
    server.client(f"{api.org}-b").ok("POST", "/api/tests", {"id": "theirs", "http": NEVER_DIALLED})
    refused = api.post(f"/api/{section}", json={"tests": "theirs"})
    assert (refused.status_code, refused.json()["error"]["problems"][0]["code"]) == (422, "missing_link")
