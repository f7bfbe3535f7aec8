"""Check drills against software that we did not write."""

from tests.drills.checks.pasting import assert_rises_as_reported, check, drill, outcomes, pasted, trials
from tests.flows.rig import PASSWORD
from tests.services.programs import Gitea, Nginx
from tests.services.test_flow_gitea import enrol, sign_in


def test_recall_rises_as_reported_on_gitea_and_its_sign_in_can_be_replayed(tmp_path):
    with Gitea(tmp_path / "gitea") as gitea:
        paths = ("", "explore/repos", "api/healthz", "api/v1/version")
        _, after = assert_rises_as_reported({f"it{n}": {"http": f"{gitea.url}/{p}"} for n, p in enumerate(paths)})
        assert after["recall"] == 1
        account = {"NAME": "canary", "SEED": enrol(gitea, "canary"), "LOGIN_PASSWORD": PASSWORD}
        report = drill({"login": {"flow": sign_in(gitea)}}, env=account).json
    assert {"missing_bundle", "failing_call"} <= outcomes(report, "login").keys()


def test_nginx_with_the_fault_gets_the_predicted_verdict(tmp_path):
    server = """
        default_type text/html;
        location = /home { return 200 '<title>Welcome to nginx!</title>'; }
        location = /error_status { proxy_pass http://unix:absent.sock; }
        location = /error_page { proxy_pass http://unix:absent.sock; error_page 502 =200 /sorry; }
        location = /sorry { return 200 '<h1>Back soon</h1>'; }
        location = /empty_body { return 200 ''; }
        location = /sign_in_same_host { return 302 /login; }
        location = /login { return 200 '<form></form>'; }"""
    with Nginx(tmp_path / "nginx", server) as nginx:
        bare = {"home": {"http": f"{nginx.url}/home"}}
        reports = assert_rises_as_reported(bare)
        for report, monitor in zip(reports, (bare["home"], pasted(bare, reports[0])["home"]), strict=True):
            predicted = {one["fault"]: one["status"] for one in trials(report, "home") if one["fault"] in server}
            expect = {key: value for key, value in monitor.get("expect", {}).items() if key != "final_url"}
            real = check(
                {fault: {"http": f"{nginx.url}/{fault}", "expect": {"status": "2xx", **expect}} for fault in predicted}
            )
            assert len(real) == 4
            assert {fault: row["status"] for fault, row in real.items()} == predicted
