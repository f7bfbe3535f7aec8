"""A flow against software that we did not write. PITBIRD_GITEA_RUNS=20 is the long form."""

import os
import re
from http.cookiejar import CookieJar
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, build_opener

import pyotp
import pytest

from tests.flows.rig import PASSWORD, click, cold_flows  # noqa: F401
from tests.services.programs import Gitea

RUNS = int(os.environ.get("PITBIRD_GITEA_RUNS", "4"))


@pytest.fixture(scope="module")
def gitea(tmp_path_factory):
    with Gitea(tmp_path_factory.mktemp("gitea")) as running:
        yield running


def enrol(gitea, user):
    """Creates an account with TOTP, through Gitea's own forms, and returns its seed."""
    gitea.create_user(user, PASSWORD)
    browser = build_opener(HTTPCookieProcessor(CookieJar()))

    def submit(path, fields_for):
        page = browser.open(gitea.url + path).read().decode()
        token = dict(re.findall(r'name="(_csrf)" value="([^"]+)"', page))
        browser.open(gitea.url + path, urlencode(token | fields_for(page)).encode()).read()
        return page

    def seed_in(page):
        return re.search(r"\b[A-Z2-7]{32,}\b", re.sub(r'src="[^"]*"', "", page))[0]

    submit("/user/login", lambda _: {"user_name": user, "password": PASSWORD})
    enrolment = "/user/settings/security/two_factor/enroll"
    return seed_in(submit(enrolment, lambda page: {"passcode": pyotp.TOTP(seed_in(page)).now()}))


def sign_in(gitea):
    return {
        "url": f"{gitea.url}/user/login",
        "kind": "login",
        "steps": [
            {"fill": {"label": "Username or Email Address", "value": "${NAME}"}},
            {"fill": {"label": "Password", "value": "${LOGIN_PASSWORD}"}},
            click("Sign In"),
            {"optional": [{"totp": {"label": "Passcode", "secret": "${SEED}"}}, click("Verify")]},
        ],
        "outcomes": [{"role": "link", "name": "Pull Requests"}, {"url": "/"}],
    }


def test_a_flow_signs_in_to_gitea_with_totp_again_and_again_without_drift(gitea, cold_flows):  # noqa: F811
    # A code works once in 30 s, so each run has an account of its own.
    first, *others = ({"NAME": f"canary{n}", "SEED": enrol(gitea, f"canary{n}")} for n in range(RUNS + 1))
    cold_flows.baseline(sign_in(gitea), variables=first)
    for account in others:
        result = cold_flows.passes(sign_in(gitea), variables=account)
        assert result.details["drift"] == {"severity": 0, "level": "healthy", "findings": []}
        assert (4, 1) in [visit.number for visit in result.trace.visits]


def test_giteas_answer_to_a_wrong_password_is_recognised(gitea, cold_flows):  # noqa: F811
    gitea.create_user("forgetful", PASSWORD)
    account = {"NAME": "forgetful", "SEED": pyotp.random_base32()}
    assert cold_flows.run(sign_in(gitea), variables=account, password="mistyped").reason == "credentials"
