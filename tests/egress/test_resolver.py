import asyncio
import socket

import dns.rcode
import pytest
import trustme

from pitbird.checks.context import open_context
from pitbird.checks.engine import run, run_all
from pitbird.egress.network import Network
from pitbird.egress.resolver import system_lookup
from tests.support.checking import prepared, run_check
from tests.support.site import tls_context


async def test_the_next_check_past_the_ttl_follows_a_name_to_its_new_address(make_site, nameserver):
    old = make_site()
    new = make_site("127.0.0.2", old.port)
    old.serve("/"), new.serve("/")
    (check,), references = prepared({"monitors": {"it": {"http": f"http://app.test:{old.port}"}}})
    async with open_context(references, network=Network(lookup=nameserver.lookup)) as context:
        nameserver.records["app.test", "A"] = ["127.0.0.1"]
        await run(check, context)
        nameserver.records["app.test", "A"] = ["127.0.0.2"]
        await asyncio.sleep(1.05)
        await run(check, context)
    assert (len(old.seen), len(new.seen)) == (1, 1)


async def test_fifty_hanging_lookups_hold_up_no_other_check(site, nameserver):
    site.serve("/")
    nameserver.records["app.test", "A"] = ["127.0.0.1"]
    monitors = {f"hang{n}": {"http": f"http://hang{n}.test", "timeout": "3s"} for n in range(50)}
    checks, references = prepared({"monitors": monitors | {"fine": {"http": f"http://app.test:{site.port}"}}})
    finished = []
    async with open_context(references, network=Network(lookup=nameserver.lookup)) as context:
        await run_all(checks, context, lambda position, result: finished.append((position, result.reason)))
    assert finished[0] == (50, "ok")
    assert [reason for _, reason in finished[1:]] == ["resolver"] * 50


async def test_a_missing_name_is_down_and_a_failing_resolver_is_unknown(nameserver):
    check = {"http": "http://gone.test"}
    assert (await run_check(check, Network(lookup=nameserver.lookup))).status == "down"
    nameserver.rcode = dns.rcode.SERVFAIL
    assert (await run_check(check, Network(lookup=nameserver.lookup))).status == "unknown"


def test_reserved_names_are_answered_without_asking():
    assert "127.0.0.1" in system_lookup("shop.localhost")
    with pytest.raises(socket.gaierror) as raised:
        system_lookup("shop.invalid")
    assert raised.value.errno == socket.EAI_NONAME


async def test_libcurl_looks_up_no_name_itself_however_its_handles_are_reused(make_site):
    """By itself, it would take each of these names for 127.0.0.1."""
    ca = trustme.CA()
    tls = tls_context(ca.issue_cert("*.shop.localhost", "127.0.0.2"))
    decoy = make_site(tls=tls)
    site = make_site("127.0.0.2", decoy.port, tls)
    a, b = (f"https://{name}.shop.localhost:{site.port}" for name in "ab")
    site.serve("/"), site.redirect("/away", b)
    requests = [
        {"url": a},
        {"url": site.url},
        {"url": a + "/away"},
        {"url": b, "ip_family": "ipv4"},
        {"url": b, "server_name": "c.shop.localhost"},
        {"url": site.url, "server_name": "c.shop.localhost"},
    ]
    small, expect = ca.cert_pem.bytes().decode(), {"final_url": {"contains": "https"}}
    mixed = [request | {"ca_file": pem} for pem in (small, small * 40) for request in requests]
    checks, references = prepared(
        {"monitors": {f"m{n}": {"http": one, "expect": expect} for n, one in enumerate(mixed)}}
    )
    async with open_context(references, network=Network(lookup=lambda name: ["127.0.0.2"])) as context:
        results = await asyncio.gather(*(run(check, context) for check in checks))
        results += [await run(check, context) for check in checks for _ in range(2)]
    assert ({result.message for result in results}, decoy.seen) == ({"status 200"}, [])
