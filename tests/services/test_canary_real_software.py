"""The canary against software that others wrote, while healthy and after it is broken."""

import shutil
import subprocess
from pathlib import Path

import pytest

from tests.services.programs import Gitea, Nginx, Prometheus

MODES = {"--browser": "full", "--no-browser": "degraded"}


@pytest.fixture
def canary(pitbird):
    """Runs in a repository whose last commit is the release, and checks the report and the rollback command."""
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.test"]
    subprocess.run([*git, "init", "--quiet"], check=True)
    for version in "12":
        Path("version").write_text(version)
        subprocess.run([*git, "add", "version"], check=True)
        subprocess.run([*git, "commit", "--quiet", "-m", version], check=True)
    sha = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()

    def run(url, mode):
        finished = pitbird("canary", url, mode, "--quick", "--release", sha, "--json")
        summary = finished.json
        report, is_broken = Path(summary["report"]).read_text(), summary["verdict"] == "BROKEN"
        assert (summary["mode"], finished.code) == (MODES[mode], int(is_broken))
        assert f"<h1>{summary['verdict']}</h1>" in report
        assert (f"git revert {sha} && git push" in finished.err) == (f"git revert {sha}" in report) == is_broken
        return " ".join([summary["verdict"], *summary["reasons"]])

    return run


@pytest.mark.parametrize("mode", MODES)
def test_a_site_that_nginx_serves(canary, tmp_path, mode):
    site = tmp_path / "site"
    site.mkdir()
    (site / "index.html").write_text('<!doctype html><div id="root"></div><script src="/main.1f3a.js"></script>')
    (site / "main.1f3a.js").write_text("root.innerHTML = '<h1>Shop</h1>'")
    with Nginx(tmp_path / "nginx", f"root {site};") as nginx:
        assert canary(nginx.url, mode) == "HEALTHY"
        (site / "main.1f3a.js").unlink()
        lost = f"BROKEN the page renders nothing: {nginx.url}/main.1f3a.js did not load (status 404)"
        assert canary(nginx.url, mode) == (lost if mode == "--browser" else "HEALTHY")
        shutil.rmtree(site)
        assert canary(nginx.url, mode) == "BROKEN expected status 200, got 404"
    assert canary(nginx.url, mode).startswith("BROKEN cannot connect")


def test_giteas_login_page(canary, tmp_path, monkeypatch):
    monkeypatch.setenv("GITEA_CUSTOM", str(tmp_path / "custom"))
    bundle, template = Path("custom/public/assets/js/index.js"), Path("custom/templates/user/auth/signin.tmpl")
    for override in (bundle, template):
        override.parent.mkdir(parents=True)
    with Gitea(tmp_path / "gitea") as gitea:
        login = f"{gitea.url}/user/login"
        assert [canary(login, mode) for mode in MODES] == ["HEALTHY"] * 2
        bundle.write_text("function cut(short")
        assert canary(login, "--browser").startswith("BROKEN Uncaught SyntaxError")
    template.write_text("{{if false}}{{end}}")
    with gitea:
        assert all(canary(login, mode).startswith("BROKEN the page renders nothing") for mode in MODES)


def test_debians_prometheus_ui_throws_which_only_a_browser_sees(canary, tmp_path):
    with Prometheus(tmp_path / "prometheus") as prometheus:
        assert canary(prometheus.url, "--browser").startswith("BROKEN Uncaught ")
        assert canary(prometheus.url, "--no-browser") == "HEALTHY"
