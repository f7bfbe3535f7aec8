import asyncio
import os
import ssl
from pathlib import Path

import pytest
import trustme

from pitbird.checks.context import open_context
from pitbird.checks.engine import prepare, run
from pitbird.checks.types import Check
from pitbird.errors import InputError
from pitbird.fields import NO_FILES
from pitbird.notify.channels import Channel
from pitbird.references import References
from pitbird.schema.plain import plain, with_file_contents
from tests.support.site import tls_context


async def run_without_files(data, **values):
    references = References(values, folder=None)
    check = prepare("it", Check.model_validate(data, context=NO_FILES), references)
    async with open_context(references) as context:
        return await run(check, context)


@pytest.mark.parametrize("kind", ["http", "tls"])
async def test_pem_text_is_trusted_instead_of_the_systems_bundle(kind, make_site, ca, monkeypatch):
    site = make_site(tls=tls_context(ca.issue_cert("127.0.0.1")))
    place = {"url": site.serve("/")} if kind == "http" else {"host": "127.0.0.1", "port": site.port}
    right, other = (one.cert_pem.bytes().decode() for one in (ca, trustme.CA()))
    for text in (right, f"\ufeff# Zürich\n{other}{right}".replace("\n", "\r\n")):
        assert (await run_without_files({kind: place | {"ca_file": text}})).status == "up"
    monkeypatch.setenv("SSL_CERT_FILE", "ca.pem")
    by_reference = {kind: place | {"ca_file": "${CA}"}}
    assert (await run_without_files(by_reference, CA=right)).status == "up"
    assert (await run_without_files(by_reference, CA=other)).reason == "certificate"
    assert (await run_without_files(by_reference, CA=right[:200])).reason == "invalid"


async def test_one_checks_trust_never_serves_the_next(make_site, ca, monkeypatch):
    url = make_site(tls=tls_context(ca.issue_cert("127.0.0.1"))).serve("/")
    monkeypatch.setenv("SSL_CERT_FILE", "ca.pem")
    trusts = [None, trustme.CA().cert_pem.bytes().decode(), ca.cert_pem.bytes().decode()]
    checks = [prepare("it", Check(http={"url": url, "ca_file": trust}), References()) for trust in trusts]
    async with open_context(References()) as context:
        statuses = [(await run(checks[position], context)).status for position in (0, 1, 2, 1, 0)]
    assert statuses == ["up", "down", "up", "down", "up"]


@pytest.mark.parametrize("form", ["text", "file"])
async def test_each_of_many_large_bundles_trusts_only_its_own(form, make_site, ca, monkeypatch):
    url = make_site(tls=tls_context(ca.issue_cert("127.0.0.1"))).serve("/")
    monkeypatch.setenv("SSL_CERT_FILE", "ca.pem")
    right, other = (one.cert_pem.bytes().decode() for one in (ca, trustme.CA()))
    trusts = [other * (30 + number) + right * (number % 2) for number in range(20)]
    if form == "file":
        for number, text in enumerate(trusts):
            Path(f"{number}.pem").write_text(text)
        trusts = [f"{number}.pem" for number in range(20)]
    checks = [prepare("it", Check(http={"url": url, "ca_file": trust}), References()) for trust in trusts]
    async with open_context(References()) as context:
        together = await asyncio.gather(*(run(check, context) for check in checks))
        in_turn = [await run(check, context) for check in checks]
    assert [result.reason for result in (*together, *in_turn)] == ["certificate", "ok"] * 20


async def test_files_become_text_that_works_where_there_are_none(make_site, ca):
    client, context = ca.issue_cert("client.test"), tls_context(ca.issue_cert("127.0.0.1"))
    client.cert_chain_pems[0].write_to_path("client.pem")
    client.private_key_pem.write_to_path("client.key")
    ca.private_key_pem.write_to_path("ca.pem", append=True)
    ca.configure_trust(context)
    context.verify_mode = ssl.CERT_REQUIRED
    http = {"url": make_site(tls=context).serve("/"), "ca_file": "ca.pem"}
    check = Check(steps=[{"http": http | {"client_cert": {"cert": "client.pem", "key": "${KEY}"}}}])
    data = plain(with_file_contents(check, References({"KEY": "client.key"})))
    assert data["steps"][0]["http"]["ca_file"] == ca.cert_pem.bytes().decode()
    assert (await run_without_files(data)).status == "up"
    data["steps"][0]["http"]["client_cert"]["key"] = ca.private_key_pem.bytes().decode()
    assert (await run_without_files(data)).reason == "invalid"


def test_a_reference_to_text_or_to_nothing_stays_and_a_bad_file_is_named(ca):
    check = Check(tls={"host": "a", "ca_file": "${CA}"})
    for values in ({}, {"CA": ca.cert_pem.bytes().decode()}):
        assert with_file_contents(check, References(values)) is check
    Path("notes.txt").write_text("private")
    with pytest.raises(InputError, match=r"notes\.txt holds no PEM certificate"):
        with_file_contents(Check(tls={"host": "a", "ca_file": "notes.txt"}), References())


@pytest.mark.parametrize(
    "entry",
    [
        lambda name: (Check, {"http": {"url": "https://a", "ca_file": name}}),
        lambda name: (Check, {"http": {"url": "https://a", "client_cert": {"cert": name}}}),
        lambda name: (Check, {"http": {"url": "https://a", "client_cert": {"cert": "-----BEGIN ", "key": name}}}),
        lambda name: (Check, {"tls": {"host": "a", "ca_file": name}}),
        lambda name: (Channel, {"webhook": {"url": "https://a", "ca_file": name}}),
        lambda name: (Channel, {"email": {"host": "a", "from": "a@a", "to": "a@a", "ca_file": name}}),
    ],
)
def test_where_there_are_no_files_a_name_is_refused_without_a_look(entry, ca, monkeypatch):
    looked_at, stat = [], os.stat
    monkeypatch.setattr(os, "stat", lambda path, **more: looked_at.append(str(path)) or stat(path, **more))
    model, data = entry("ca.pem")
    with pytest.raises(ValueError, match="a server reads no files"):
        model.model_validate(data, context=NO_FILES)
    for written in (data, entry("${NAME}")[1]):
        with pytest.raises(InputError, match="a server reads no files"):
            References({"NAME": "ca.pem"}, folder=None).fill(model.model_validate(written))
    assert not any("ca.pem" in path for path in looked_at)


def test_an_unset_name_says_where_it_was_looked_for():
    with pytest.raises(InputError, match=r"which is not set among the project's variables\."):
        References(looked_in="among the project's variables").require(["A"], "it")
