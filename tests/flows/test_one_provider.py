"""examples/logins.yaml, against a provider that locks its account."""

import json
import time
from pathlib import Path

import pyotp
import pytest

from pitbird.checks.flow.accounts import HELD_FOR_S, Account
from pitbird.checks.memory import FolderMemory
from pitbird.reasons import Failure
from tests.flows.provider import FIELDS, LOCKS_AFTER, Provider
from tests.flows.rig import PASSWORD, SEES_DASHBOARD, click

EXAMPLE = (Path(__file__).parents[2] / "examples/logins.yaml").read_text()


@pytest.fixture
def provider(site):
    return Provider(site, period=1)


def test_one_run_accepts_the_providers_change_for_every_login_of_the_example(provider, make_site, pitbird):
    manifest = EXAMPLE.replace("https://sso.corp.example", provider.site.url).replace("  chat:", "  # chat:")
    apps = {name: provider.protect(make_site()) for name in ("portal", "wiki", "crm")}
    for name, app in apps.items():
        manifest = manifest.replace(f"https://{name}.corp.example", app.url)
    Path("pitbird.yaml").write_text(manifest)
    Path(".env").write_text(f"SSO_PASSWORD={PASSWORD}\nSSO_SEED={provider.seed_uri}\n")
    assert pitbird("baseline").code == 0

    provider.fields, provider.button = FIELDS + "<label><input type=checkbox>Stay</label>", "<button>Log in</button>"
    apps["crm"].serve("/home", "<main><h1>Welcome</h1><input aria-label=Search></main>")
    assert json.loads(pitbird("baseline", "portal", "--others-too", "--json").out)["others"] == ["crm", "wiki"]
    wiki, crm = json.loads(pitbird("check", "wiki", "crm", "--json").out)["results"]
    assert wiki["drift"]["findings"] == []
    assert [finding["message"][:33] for finding in crm["drift"]["findings"]] == ["the last page's structure changed"]
    assert provider.bad_tries == 0


def test_a_wrong_seed_is_held_at_its_second_code_and_a_success_in_between_forgives(provider, make_site, flows):
    steps = [
        {"fill": {"label": "Password", "value": "${LOGIN_PASSWORD}"}},
        click("Sign in"),
        {"totp": {"label": "Code", "secret": "${SEED}"}},
        click("Verify"),
    ]
    flow = {"url": provider.protect(make_site()).url, "kind": "login", "origins": [provider.site.url], "steps": steps}
    flow["outcomes"] = [SEES_DASHBOARD | {"name": "Welcome"}]
    right, wrong = provider.seed_uri, provider.seed_uri.replace("JBSW", "AAAA")

    def reasons(*seeds):
        return [flows.run(flow, variables={"SEED": seed}).reason for seed in seeds]

    def with_one_stray_rejection():
        usual, provider.codes = provider.codes, pyotp.TOTP("A" * 32, interval=1)
        assert reasons(right) == ["outcome"]
        provider.codes = usual

    assert reasons(wrong, wrong, wrong) == ["outcome", "credentials", "account_held"]
    assert provider.bad_tries == LOCKS_AFTER - 1
    with_one_stray_rejection()
    provider.bad_tries = 0
    assert reasons(right) == ["ok"]
    with_one_stray_rejection()


def test_a_hold_from_a_clock_that_ran_ahead_ends_in_the_usual_time_once_it_is_put_back(tmp_path):
    seed, now = Account("ada", "SEED", ("codes",), FolderMemory(tmp_path)), time.time()
    seed.hold(now + 365 * 86400)
    with pytest.raises(Failure, match="No flow tries it for 6h"):
        seed.require_usable(now)
    seed.require_usable(now + HELD_FOR_S)
