import subprocess
import sys
from pathlib import Path

import pytest

from pitbird.rollback import advice as advice_module
from pitbird.rollback.advice import advise, platform_health
from tests.rollback import projects
from tests.rollback.projects import WITH_CLI, deployment, paste, start, write

HERE = Path()
each_platform = pytest.mark.parametrize("project", WITH_CLI)


def said(advice):
    return " ".join(advice.notes)


@each_platform
def test_the_platforms_command_is_printed_not_run_and_can_be_pasted(programs, project):
    cli = start(programs, project, "AB")
    program, rollback = WITH_CLI[project]
    advice = advise(HERE, None)
    assert (advice.command, advice.candidates_command) == (f"{program} {rollback}", None)
    assert rollback not in cli.lines
    assert all(call.env["DO_NOT_TRACK"] == "1" for call in cli.calls)
    paste(advice.command)
    assert cli.lines[-1] == rollback


@each_platform
@pytest.mark.parametrize(
    ("deployed", "why"), [("", "no live release"), ("A", "nothing before"), ("ABA", "is itself a rollback")]
)
def test_a_first_release_or_a_rollback_gets_the_list_of_candidates_and_no_command(programs, project, deployed, why):
    start(programs, project, deployed)
    advice = advise(HERE, None)
    assert advice.command is None
    assert why in said(advice)
    assert advice.candidates_command.startswith(WITH_CLI[project][0])


@each_platform
def test_without_the_cli_the_advice_says_so_and_falls_back_to_git(programs, project):
    project(programs.add("another-program"), "AB")
    advice = advise(HERE, "abc1234")
    assert f"`{WITH_CLI[project][0]}` is not installed" in said(advice)
    assert (advice.platform, advice.command) == ("git", "git revert abc1234 && git push")
    assert advice.candidates_command.startswith(WITH_CLI[project][0])
    assert platform_health(HERE) is None


@each_platform
@pytest.mark.parametrize("answer", ["Welcome!", "[[1]]", '{"error": 1}'])
def test_an_answer_of_another_shape_gives_no_command(programs, project, answer):
    start(programs, project, "AB").on("", answer)
    advice = advise(HERE, None)
    assert advice.command is None
    assert "No earlier" in advice.notes[0]


def test_a_cli_that_is_not_signed_in_is_quoted(programs):
    start(programs, projects.fly, "AB").on("releases", stderr="Error: No access token\navailable\n", status=1)
    assert "`fly releases` exited with status 1: Error: No access token available." in said(advise(HERE, None))


def test_every_match_is_reported_and_the_first_is_used(programs):
    start(programs, projects.fly, "AB")
    helm = start(programs, projects.helm, "AB")
    write("railway.json", {})
    advice = advise(HERE, "abc1234")
    assert (advice.platforms, advice.platform) == (("Fly", "Railway", "Helm", "git"), "Fly")
    assert not helm.calls


def test_railway_names_its_dashboard_and_uses_git():
    write("railway.toml", "")
    advice = advise(HERE, "abc1234")
    assert advice.command == "git revert abc1234 && git push"
    assert "Railway dashboard" in said(advice)


def test_from_a_subfolder_the_command_names_the_projects_configuration(programs):
    projects.git(".", "init")
    start(programs, projects.fly, "AB")
    Path("src/web").mkdir(parents=True)
    assert advise(Path("src/web"), None).command.endswith("--app shop --config ../../fly.toml")


def test_in_a_monorepo_the_nearest_marker_comes_first_and_siblings_do_not_count():
    projects.git(".", "init")
    for marker in ("vercel.json", "apps/api/Chart.yaml", "apps/site/netlify.toml"):
        write(marker, "")
    assert advise(Path("apps/api"), None).platforms == ("Helm", "Vercel")


def test_markers_above_the_project_do_not_count(repository):
    write("fly.toml", "")
    Path("plain").mkdir()
    assert advise(repository.folder, None).platforms == advise(Path("plain"), None).platforms == ()


@pytest.mark.parametrize("app", ["'--config=x'", "'shop; touch x'", '"a\\nb"', "[1]", "true", "'unclosed"])
def test_a_bad_value_in_a_file_never_reaches_a_command(programs, app):
    cli = start(programs, projects.fly, "AB")
    write("fly.toml", f"app = {app}\n")
    advice = advise(HERE, None)
    assert (advice.command, advice.candidates_command, cli.calls) == (None, "fly releases --image", [])


def test_a_bad_value_from_a_cli_never_reaches_a_command(programs):
    rows = [projects.fly_release(2, "shop:B"), projects.fly_release(1, "--build-arg=x")]
    start(programs, projects.fly, "").on("releases", json=rows)
    advice = advise(HERE, None)
    assert advice.command is None
    assert "image is not valid" in said(advice)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("project", "file"),
    [(projects.fly, "fly.toml"), (projects.kubernetes, "k8s/app.yaml"), (projects.netlify, ".netlify/state.json")],
)
def test_a_file_saved_on_windows_gives_the_same_command(programs, project, file, encoding):
    start(programs, project, "AB")
    Path(file).write_text(Path(file).read_text(), encoding=encoding, newline="\r\n")
    assert advise(HERE, None).command == " ".join(WITH_CLI[project])


def test_fly_skips_failed_releases_and_those_with_the_live_image(programs):
    release = projects.fly_release
    rows = [release(5, "s:C"), release(4, "s:C"), release(3, "", "failed"), release(2, "s:B", "failed")]
    start(programs, projects.fly, "").on("releases", json=[*rows, release(1, "s:A")])
    assert advise(HERE, None).command == "fly deploy --image s:A --app shop"


def test_fly_is_found_under_its_longer_name(programs):
    projects.fly(programs.add("flyctl"), "AB")
    assert advise(HERE, None).command.startswith("flyctl deploy")


def test_a_failed_helm_upgrade_goes_back_to_the_revision_still_marked_deployed(programs):
    rows = [projects.helm_revision(*row) for row in [(1, "superseded"), (2, "deployed"), (3, "failed")]]
    start(programs, projects.helm, "A").on("history", json=rows)
    assert advise(HERE, None).command == "helm rollback web 2 --namespace prod"


def test_helm_looks_in_its_own_namespace_when_it_may_not_see_all(programs):
    everywhere = "list --deployed --failed --pending --output json --all-namespaces"
    start(programs, projects.helm, "AB").on(everywhere, stderr="Error: list: secrets is forbidden", status=1)
    assert advise(HERE, None).command == "helm rollback web 1 --namespace prod"


def test_two_releases_of_one_chart_are_not_guessed_between(programs):
    rows = [{"name": "web", "namespace": namespace, "chart": "shop-1.0.0"} for namespace in ("prod", "staging")]
    start(programs, projects.helm, "AB").on("list", json=rows)
    advice = advise(HERE, None)
    assert (advice.command, advice.candidates_command) == (None, "helm list --all-namespaces")
    assert "prod/web, staging/web" in said(advice)


@pytest.mark.parametrize(
    ("file", "content", "why"),
    [("k8s/cache.yml", deployment("cache"), "prod/cache, prod/shop"), ("k8s/eu/kustomization.yaml", "", "which of")],
)
def test_several_deployments_or_overlays_are_not_guessed_between(programs, file, content, why):
    start(programs, projects.kubernetes, "AB")
    write(file, content)
    advice = advise(HERE, None)
    assert advice.command is None
    assert why in said(advice)


def test_a_kustomization_decides_the_name_and_namespace(programs):
    start(programs, projects.kubernetes, "AB").on("kustomize", deployment("shop", "eu"))
    write("kustomization.yaml", "namespace: eu\nresources: [k8s/app.yaml]\n")
    assert "--namespace eu" in advise(HERE, None).command


def test_a_k8s_folder_without_a_deployment_is_no_marker():
    write("k8s/job.yaml", "kind: CronJob\n")
    assert advise(HERE, None).platforms == ()


def test_a_token_in_the_heroku_remote_is_not_repeated(programs):
    start(programs, projects.heroku, "AB")
    projects.git(".", "remote", "set-url", "heroku", "https://heroku:s3cret@git.heroku.com/shop.git")
    advice = advise(HERE, None)
    assert advice.command == "heroku releases:rollback v1 -a shop"
    assert "s3cret" not in repr(advice)


@pytest.mark.parametrize(("days_ago", "command"), [(29, "gh run rerun 1"), (31, None)])
def test_a_rerun_is_of_a_good_recent_run_of_the_same_branch(programs, days_ago, command):
    run = projects.workflow_run
    rows = [
        run(6, "f", 0, conclusion="skipped"),
        run(5, "e", 1, status="in_progress", conclusion=""),
        run(4, "d", 2, event="pull_request"),
        run(3, "c", 3, headBranch="preview"),
        run(2, "b", 4, conclusion="failure"),
        run(1, "a", days_ago),
    ]
    start(programs, projects.github_actions, "").on("run list", json=rows)
    assert advise(HERE, None).command == command


@pytest.mark.parametrize(
    ("project", "arguments"),
    [
        (projects.fly, "status --app shop"),
        (projects.heroku, "ps -a shop"),
        (projects.helm, "status web --namespace prod"),
        (projects.kubernetes, "rollout status deployment/shop --watch=false --namespace prod --context live-cluster"),
        (projects.github_actions, "run view 2"),
    ],
)
def test_health_reports_the_command_its_status_and_its_output(programs, project, arguments):
    start(programs, project, "AB").on(arguments, "1 of 2 up\n", stderr="unhealthy\n", status=4)
    health = platform_health(HERE)
    assert health.command == f"{WITH_CLI[project][0]} {arguments}"
    assert (health.exit_status, health.output) == (4, "1 of 2 up\nunhealthy")


def test_a_platform_with_no_health_command_is_not_asked(programs):
    cli = start(programs, projects.render, "AB")
    assert (platform_health(HERE), cli.calls) == (None, [])


def test_health_output_is_bounded_and_leaves_out_a_charts_notes(programs):
    start(programs, projects.helm, "AB").on("status", "x" * 50_000 + "\nSTATUS: deployed\nNOTES:\npassword: s3cret")
    output = platform_health(HERE).output
    assert output.endswith("STATUS: deployed")
    assert len(output) == 4000


def test_a_health_command_that_hangs_is_stopped(programs, monkeypatch):
    monkeypatch.setattr(advice_module, "READ_TIMEOUT", 0.2)
    start(programs, projects.fly, "AB").on("status", delay=60)
    health = platform_health(HERE)
    assert (health.exit_status, health.output) == (None, "It timed out after 200ms.")


def test_where_no_platform_matches_nothing_heavy_is_imported(repository):
    script = (
        "import sys, pathlib; before = set(sys.modules); from pitbird.rollback import advice;"
        "assert advice.platform_health(pathlib.Path()) is None;"
        "print(*{name.partition('.')[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=repository.folder).split() == [b"pitbird"]
