"""Signing in at an OpenID Connect provider that we did not write."""

import html
import re

import httpx

from tests.accounts.rig import PASSWORD, invite_owner
from tests.services.programs import Gitea
from tests.support.server import Server


def submit(browser, page, path, **fields):
    hidden = re.findall(r'<input type="hidden" name="(\w+)" value="([^"]*)"', page.text)
    return browser.post(page.url.join(path), data={name: html.unescape(value) for name, value in hidden} | fields)


def sign_in(server, user):
    """Through Gitea's own forms, to the page that the sign-in leads to."""
    with httpx.Client(follow_redirects=True, trust_env=False, timeout=60) as browser:
        login = browser.get(f"{server.url}/api/oidc/start", params={"next": "/api/whoami"})
        consent = submit(browser, login, "/user/login", user_name=user, password=PASSWORD)
        return submit(browser, consent, "/login/oauth/grant", granted="true")


def test_gitea_signs_in_whoever_is_invited_and_nobody_else(tmp_path):
    gitea, server = Gitea(tmp_path / "gitea"), Server(tmp_path / "server")
    settings = gitea.folder / "app.ini"
    provider = "[oauth2]\nENABLED = true\nJWT_SIGNING_ALGORITHM = RS256"
    settings.write_text(settings.read_text().replace("[oauth2]\nENABLED = false", provider))
    with gitea:
        for user in ("invited", "stranger"):
            gitea.create_user(user, PASSWORD)
        wanted = {"name": "pitbird", "confidential_client": True, "redirect_uris": [f"{server.url}/api/oidc/callback"]}
        registry = f"{gitea.url}/api/v1/user/applications/oauth2"
        client = httpx.post(registry, json=wanted, auth=("invited", PASSWORD), trust_env=False, timeout=60).json()
        server.arguments = ("--oidc-issuer", gitea.url, "--oidc-client-id", client["client_id"])
        server.env = {"PITBIRD_OIDC_CLIENT_SECRET": client["client_secret"]}
        server.start()
        try:
            invite_owner(server, "invited@example.test")
            who = sign_in(server, "invited").json()
            assert (who["actor"]["name"], who["role"]) == ("invited@example.test", "owner")
            assert "has no invitation" in sign_in(server, "stranger").text
        finally:
            server.close()
