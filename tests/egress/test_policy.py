from ipaddress import ip_network

import pytest

from pitbird.egress.policy import AddressPolicy
from tests.support.checking import network_with, run_check

EVERYTHING = AddressPolicy((ip_network("0.0.0.0/0"), ip_network("::/0")))
ONE_ADDRESS = AddressPolicy((ip_network("127.0.0.1/32"),))


@pytest.mark.parametrize("address", ["93.184.216.34", "2606:2800:220:1::1", "::ffff:93.184.216.34", "64:ff9b::808:808"])
def test_public_addresses_are_allowed(address):
    assert AddressPolicy().refusal(address) is None


NOT_PUBLIC = """127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 100.64.0.1 224.0.0.1 255.255.255.255 192.0.0.192
::1 :: fd00::1 fec0::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a00:1 2002:a00:1::1"""


@pytest.mark.parametrize("address", NOT_PUBLIC.split())
def test_other_addresses_need_the_option(address):
    assert "--allow-private" in AddressPolicy().refusal(address)
    assert EVERYTHING.refusal(address) is None


@pytest.mark.parametrize("address", ["169.254.1.1", "fe80::1", "::ffff:169.254.1.1", "64:ff9b::a9fe:101"])
def test_link_local_addresses_are_always_refused(address):
    assert "always refused" in EVERYTHING.refusal(address)


@pytest.mark.parametrize("address", ["fd00:ec2::254", "fd20:ce::254", "168.63.129.16", "::ffff:100.100.100.200"])
def test_metadata_services_that_are_not_link_local_are_always_refused_too(address):
    assert "metadata service, which is always refused" in EVERYTHING.refusal(address)


def test_an_address_may_not_choose_an_interface():
    assert "always refused" in EVERYTHING.refusal("2606:2800:220:1::1%eth0")


def test_a_policy_remembers_only_its_own_answers_and_not_without_end():
    policy = AddressPolicy()
    assert ONE_ADDRESS.refusal("127.0.0.1") is None and policy.refusal("127.0.0.1")
    assert all(policy.refusal(f"10.0.{n // 256}.{n % 256}") for n in range(20_000))
    assert len(policy._refusals) < 20_000
    assert {policy: "shared"}[AddressPolicy()] == "shared"


@pytest.mark.parametrize("host", ["2130706434", "0x7f.2", "0177.0.0.2", "127.2", "127.0.0.2.", "[::ffff:7f00:2]"])
async def test_no_spelling_reaches_a_refused_server_whatever_the_resolver_makes_of_it(make_site, host):
    refused = make_site("127.0.0.2")
    result = await run_check(
        {"http": f"http://{host}:{refused.port}"}, network_with({host: ["127.0.0.1"]}, ONE_ADDRESS)
    )
    assert (result.reason, refused.seen) == ("address_refused", [])


@pytest.mark.parametrize(
    "way", ["address", "name", "redirect", "proxy", "behind a proxy", "steps", "tcp", "tls", "dns", "ping"]
)
async def test_no_check_reaches_a_refused_server(make_site, way):
    allowed, refused = make_site(), make_site("127.0.0.2")
    place = f"127.0.0.2:{refused.port}"
    check = {
        "address": {"http": refused.serve("/")},
        "name": {"http": f"http://inside.test:{refused.port}"},
        "redirect": {"http": allowed.redirect("/", refused.url)},
        "proxy": {"http": {"url": allowed.url, "proxy": refused.url}},
        "behind a proxy": {"http": {"url": refused.url, "proxy": allowed.url}},
        "steps": {"steps": [{"http": refused.url}]},
        "tcp": {"tcp": place},
        "tls": {"tls": place},
        "dns": {"dns": {"name": "a.test", "server": place}},
        "ping": {"ping": "127.0.0.2"},
    }[way]
    result = await run_check(check, network_with({"inside.test": ["127.0.0.2"]}, ONE_ADDRESS))
    assert (result.status, result.reason, refused.seen) == ("unknown", "address_refused", [])


async def test_only_the_allowed_addresses_of_a_name_are_dialled(make_site):
    allowed = make_site()
    refused = make_site("127.0.0.2", allowed.port)
    allowed.serve("/"), refused.serve("/")
    network = network_with({"both.test": ["127.0.0.2", "127.0.0.1"]}, ONE_ADDRESS)
    assert (await run_check({"http": f"http://both.test:{allowed.port}"}, network)).status == "up"
    assert refused.seen == []
