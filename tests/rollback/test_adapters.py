from dataclasses import replace
from pathlib import Path

import pytest

from pitbird.errors import CannotTellError, InputError
from pitbird.references import References
from pitbird.rollback.adapters import open_adapter
from pitbird.rollback.process import Site
from pitbird.rollback.releases import Release, Standing, standing
from pitbird.rollback.settings import Rollback
from tests.rollback import projects
from tests.rollback.projects import RUNNABLE, start, write

each_platform = pytest.mark.parametrize("project", RUNNABLE)


def adapter_for(settings, **site):
    return open_adapter(Rollback.model_validate(settings), Site(**site))


@each_platform
def test_a_guard_tells_its_rollback_from_the_suspect_and_from_a_newer_release(programs, project):
    cli = start(programs, project, "A")
    adapter = adapter_for("auto")
    target = adapter.history().live

    def after(deployed):
        project(cli, deployed)
        return adapter.history().live

    suspect = after("AB")
    assert standing(target, suspect, target) == Standing.TARGET
    assert standing(suspect, suspect, target) == Standing.SUSPECT
    finished = adapter.roll_back(suspect, target)
    assert (finished.problem, finished.output, cli.lines[-1]) == (None, "Rolled back", RUNNABLE[project][1])
    assert standing(restored := after("ABA"), suspect, target) == Standing.TARGET
    assert standing(restored, restored, suspect) == Standing.OTHER_ROLLBACK
    assert standing(after("ABC"), suspect, target) == Standing.NEWER


@each_platform
def test_before_a_first_deploy_nothing_is_live_and_nothing_is_run(programs, project):
    cli = start(programs, project, "")
    adapter = adapter_for(project.__name__)
    assert adapter.history().live is None
    calls = len(cli.calls)
    assert "no earlier release" in adapter.roll_back(None, None).problem
    assert len(cli.calls) == calls


@each_platform
def test_a_missing_cli_is_refused_at_the_start(programs, project):
    project(programs.add("another-program"), "AB")
    with pytest.raises(InputError, match="is not installed"):
        adapter_for("auto")


@pytest.mark.parametrize(
    ("project", "ids"),
    [
        (projects.vercel, {"project": "prj_shop", "scope": "team_acme"}),
        (projects.fly, {"app": "shop"}),
        (projects.netlify, {"site": "site-1"}),
        (projects.render, {"service": "srv-shop"}),
        (projects.heroku, {"app": "shop"}),
        (projects.helm, {"release": "web", "namespace": "prod"}),
        (projects.kubernetes, {"deployment": "shop", "namespace": "prod"}),
    ],
)
def test_ids_in_the_manifest_need_no_project_files(programs, tmp_path_factory, project, ids):
    cli = start(programs, project, "AB")
    adapter = adapter_for({project.__name__: ids}, folder=tmp_path_factory.mktemp("empty"))
    adapter.roll_back(None, adapter.history().earlier()[0])
    assert cli.lines[-1] == RUNNABLE[project][1]


@pytest.mark.parametrize(
    ("marker", "why"),
    [("README", "none was found"), ("railway.json", "Railway cannot"), (".github/workflows/deploy.yml", "Actions can")],
)
def test_auto_refuses_platforms_that_cannot_tell_what_is_live(marker, why):
    write(marker, "")
    with pytest.raises(InputError, match=why):
        adapter_for("auto")


def test_auto_says_which_of_several_platforms_it_uses(programs):
    start(programs, projects.helm, "AB")
    write("railway.json", "")
    assert adapter_for("auto").notes[0] == "Rollback `auto` uses Helm (web), not Railway."


def test_the_cluster_stays_the_one_that_was_current_at_the_start(programs):
    kubectl = start(programs, projects.kubernetes, "AB")
    helm = start(programs, projects.helm, "AB")
    adapters = [adapter_for("kubernetes"), adapter_for("helm")]
    kubectl.on("config current-context", "staging\n")
    for adapter, cli, verb in zip(adapters, (kubectl, helm), ("rollout undo", "rollback"), strict=True):
        adapter.roll_back(None, adapter.target("1"))
        assert (cli.lines[-1].startswith(verb), cli.lines[-1].endswith("context live-cluster")) == (True, True)


def test_a_renumbered_revision_is_found_under_its_new_number(programs):
    start(programs, projects.kubernetes, "ABAC")
    adapter = adapter_for("auto")
    assert adapter.target("1").id == "3"
    with pytest.raises(InputError, match=r"cannot roll back to '--help'.*4, 3, 2\."):
        adapter.target("--help")


def test_a_fly_release_is_named_by_its_version_or_its_image(programs):
    start(programs, projects.fly, "AB")
    adapter = adapter_for("auto")
    assert {adapter.target(name).id for name in ("1", "v1", "images.example/shop:A")} == {"v1"}


@pytest.mark.parametrize(("deployed", "is_rollback"), [("ABAB", False), ("ABB", False), ("ABAA", True), ("ABCB", True)])
def test_only_a_return_to_older_content_is_a_rollback(programs, deployed, is_rollback):
    start(programs, projects.fly, deployed)
    assert adapter_for("auto").history().live.is_rollback == is_rollback


def test_a_rollback_to_a_rollback_is_traced_to_the_original(programs):
    descriptions = ["Install complete", "Upgrade complete", "Rollback to 1", "Upgrade complete", "Rollback to 3"]
    rows = [projects.helm_revision(number, "deployed", text) for number, text in enumerate(descriptions, 1)]
    start(programs, projects.helm, "A").on("history", json=rows)
    adapter = adapter_for("auto")
    assert standing(adapter.history().live, adapter.target("4"), adapter.target("3")) == Standing.TARGET


def test_an_unfinished_rollback_is_not_taken_for_done():
    target = Release("1", "A")
    unfinished = replace(target, id="3", restorable=False, is_rollback=True)
    assert standing(unfinished, Release("2", "B"), target) == Standing.OTHER_ROLLBACK


def test_a_platform_that_stops_answering_cannot_tell_and_leaks_no_secret(programs):
    cli = start(programs, projects.fly, "AB")
    adapter = adapter_for("auto", mask=lambda text: text.replace("s3cret", "***"))
    cli.on("releases", stderr="token s3cret expired", status=1)
    with pytest.raises(CannotTellError, match=r"token \*\*\* expired"):
        adapter.history()


def test_a_rollback_that_hangs_is_stopped_at_its_timeout(programs):
    start(programs, projects.fly, "AB").on("deploy", delay=60)
    adapter = adapter_for({"fly": {}, "timeout": "200ms"})
    assert adapter.roll_back(None, adapter.target("v1")).problem == "timed out after 200ms"


def test_values_reach_a_command_only_through_its_environment():
    write("live", "v2\r\n")
    command = 'printf "%s|" "$PITBIRD_RELEASE" "${PITBIRD_ROLLBACK_TO}" "${TOKEN}" "$${TOKEN}" > got'
    settings = Rollback.model_validate({"command": command, "live": 'read -r id < live; echo "$id"'})
    values = {"TOKEN": '"; echo > spliced; "'}
    adapter = open_adapter(References(values).fill(settings), Site(env=values))
    assert adapter.roll_back(adapter.history().live, adapter.target("$(echo 1)")).problem is None
    assert Path("got").read_text() == "v2|$(echo 1)|" + (values["TOKEN"] + "|") * 2
    assert not Path("spliced").exists()


def test_an_unknown_release_is_empty_and_never_inherited(monkeypatch):
    monkeypatch.setenv("PITBIRD_ROLLBACK_TO", "stale")
    assert adapter_for('echo "[$PITBIRD_ROLLBACK_TO]"').roll_back(None, None).output == "[]"


@pytest.mark.parametrize("live", ["echo v1; exit 1", "echo v1; echo v2"])
def test_a_live_command_that_fails_or_rambles_cannot_tell(live):
    with pytest.raises(CannotTellError, match="The `live` command"):
        adapter_for({"command": "true", "live": live}).history()


@pytest.mark.parametrize("settings", [{"freeze": True}, {"webhook": {"url": "https://hooks.example"}}])
def test_freeze_and_webhook_read_the_live_release_and_run_nothing(settings):
    adapter = adapter_for(settings | {"live": "echo v2"})
    assert adapter.history().live.id == "v2"
    assert "was not run" in adapter.roll_back(None, None).problem
