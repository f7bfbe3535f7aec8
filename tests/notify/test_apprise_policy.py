"""Apprise under an address policy that allows 127.0.0.1 and refuses 127.0.0.2."""

import re
import subprocess
import sys
from ipaddress import ip_network
from pathlib import Path

import pytest
from apprise.plugins import N_MGR

from pitbird.egress.policy import AddressPolicy
from pitbird.notify.apprise_policy import SCHEMES, TEMPLATE_READERS, refusal_under_policy
from tests.notify.sending import PAGE, posted, send
from tests.support.checking import network_with
from tests.support.site import tls_context


async def send_held(url):
    policy = AddressPolicy((ip_network("127.0.0.1/32"),))
    return await send({"apprise": url}, network=network_with({"hooks.test": ["127.0.0.1"]}, policy))


@pytest.mark.parametrize("scheme", ["json", "jsons"])
async def test_an_allowed_service_gets_the_text_and_nothing_of_the_servers(make_site, ca, monkeypatch, scheme):
    site = make_site(tls=tls_context(ca.issue_cert("hooks.test")) if scheme == "jsons" else None)
    site.serve("/hook")
    Path(".netrc").write_text("default login server password its-own")
    for name, value in {"HOME": Path.cwd(), "REQUESTS_CA_BUNDLE": "ca.pem", "no_proxy": "*"}.items():
        monkeypatch.setenv(name, str(value))
    assert (await send_held(f"{scheme}://hooks.test:{site.port}/hook")).status == "delivered"
    assert posted(site)[0]["title"] == PAGE.title
    assert not any("authorization" in name.lower() for name in site.seen[0].headers)


@pytest.mark.parametrize("is_redirected", [False, True])
async def test_a_refused_address_is_not_dialled_or_retried(site, make_site, is_redirected):
    refused = make_site("127.0.0.2")
    url = site.redirect("/hook", refused.url, 307) if is_redirected else refused.url
    result = await send_held(url.replace("http://", "json://"))
    assert "--allow-private" in result.error
    assert (result.retry_after, refused.seen) == (None, [])


async def test_a_refused_scheme_is_not_started():
    result = await send_held("mailto://ada:secret@127.0.0.2")
    assert "use the `email` channel" in result.error and result.retry_after is None


@pytest.mark.parametrize(
    "url",
    [
        *(f"{scheme}://secret" for scheme in ("syslog", "dbus", "mqtt", "fcm", "vapid", "macosx", "https", "new")),
        *(f"Discord://1/secret?{option}=a.json" for option in ("template", "a=b;TEMPLATE", "a=b&%74emplate+")),
        "secret",
    ],
)
def test_what_needs_a_socket_file_or_program_of_its_own_is_refused(url):
    assert "secret" not in refusal_under_policy(url)


@pytest.mark.parametrize("url", [" TGRAM://token/1", "ntfys://host/template", "whatsapp://t@1/2?template=hello"])
def test_services_that_only_speak_http_are_allowed(url):
    assert refusal_under_policy(url) is None


def test_the_allowed_services_of_the_installed_apprise_use_only_http_and_no_file_but_a_template():
    other_ways = r"^\s*(import|from) \S*\b(socket|ssl|smtplib|subprocess|http\.client|pem|pgp)\b|HTTPPolicy|trust_env"
    for scheme in SCHEMES.intersection(N_MGR.schemas()):
        modules = [sys.modules[kind.__module__] for kind in N_MGR[scheme].__mro__]
        own = [module for module in modules if re.match(r"apprise\.plugins\.(?!base$)", module.__name__)]
        source = "".join(Path(module.__file__).read_text() for module in own)
        assert "import requests" in source and not re.search(other_ways, source, re.MULTILINE), scheme
        assert ("AppriseAttachment(" in source) == (scheme in TEMPLATE_READERS), scheme


def test_the_process_itself_can_use_no_other_socket_file_or_program(site, make_site):
    Path("private.json").write_text("{}")
    program = f"""
import socket, subprocess, sys
from pitbird.notify.apprise_confinement import confine_to
confine_to("{site.url}")
socket.create_connection(("127.0.0.1", {site.port}))
for way in (
    lambda: socket.socket().connect(("127.0.0.2", {make_site("127.0.0.2").port})),
    lambda: socket.getaddrinfo("localhost", 80),
    lambda: open("private.json"),
    lambda: subprocess.run([sys.executable, "-V"]),
):
    try:
        way()
    except PermissionError:
        print("refused")
"""
    assert subprocess.check_output([sys.executable, "-P", "-c", program], text=True).split() == ["refused"] * 4
