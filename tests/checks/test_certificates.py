import ssl
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
import trustme
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization

from pitbird.checks.context import open_context
from pitbird.checks.engine import run
from tests.support.checking import network_with, prepared, run_check
from tests.support.site import tls_context

every_type = pytest.mark.parametrize("kind", ["http", "tls", "tcp"])


def days(count):
    return datetime.now(UTC) + timedelta(days=count)


def check_of(kind, site, **options):
    site.serve("/")
    place = {"url": site.url} if kind == "http" else {"host": "127.0.0.1", "port": site.port}
    return {kind: place | {"ca_file": "ca.pem"} | ({"tls": True} if kind == "tcp" else {}) | options}


def sending(leaf, *chain):
    Path("sent.pem").write_bytes(leaf.private_key_pem.bytes() + leaf.cert_chain_pems[0].bytes() + b"".join(chain))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("sent.pem")
    return context


def reissued(authority, signer, ends):
    """The same name and key as `authority`, signed by `signer`, with another end."""
    old, issuer = (x509.load_pem_x509_certificate(one.cert_pem.bytes()) for one in (authority, signer))
    key = serialization.load_pem_private_key(signer.private_key_pem.bytes(), None)
    builder = x509.CertificateBuilder(issuer.subject, old.subject, old.public_key(), 7, None, None)
    builder = builder.not_valid_before(days(-900)).not_valid_after(ends)
    builder = builder.add_extension(x509.BasicConstraints(ca=True, path_length=None), critical=True)
    return builder.sign(key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)


@every_type
async def test_a_trusted_chain_is_up_and_its_days_can_be_expected(kind, make_site, ca):
    site = make_site(tls=tls_context(ca.create_child_ca().issue_cert("127.0.0.1", not_after=days(40))))
    result = await run_check(check_of(kind, site) | {"expect": {"cert_days": {"gt": 39}}})
    assert result.status == "up"
    assert result.timings.tls > 0
    result = await run_check(check_of(kind, site) | {"expect": {"cert_days": {"gt": 41}}})
    assert (result.status, result.message[:45]) == ("down", "cert_days: expected more than 41, got 40.0")


@every_type
async def test_an_omitted_intermediate_is_down_with_the_cause_and_the_fix(kind, make_site, ca):
    result = await run_check(check_of(kind, make_site(tls=sending(ca.create_child_ca().issue_cert("127.0.0.1")))))
    assert (result.status, result.reason) == ("down", "certificate")
    assert "omits its intermediate certificate, and must serve the full chain" in result.message


@every_type
async def test_an_expired_or_misnamed_certificate_is_down_unless_insecure(kind, make_site, ca):
    expired = make_site(tls=tls_context(ca.issue_cert("127.0.0.1", not_after=days(-1))))
    misnamed = make_site(tls=tls_context(ca.issue_cert("other.test")))
    for site, cause, when_insecure in ((expired, "has expired", "degraded"), (misnamed, "another name", "up")):
        result = await run_check(check_of(kind, site))
        assert result.reason == "certificate"
        assert cause in result.message
        assert (await run_check(check_of(kind, site, insecure=True))).status == when_insecure


@pytest.mark.parametrize(
    ("began", "ends", "status"), [(-77, 13, "degraded"), (-75, 15, "up"), (-3, 3, "up"), (-5, 1, "degraded")]
)
async def test_the_warning_comes_at_14_days_or_a_fifth_of_the_lifetime(make_site, ca, began, ends, status):
    site = make_site(tls=tls_context(ca.issue_cert("127.0.0.1", not_before=days(began), not_after=days(ends))))
    assert (await run_check(check_of("http", site))).status == status


@every_type
@pytest.mark.parametrize("ends", [-1, 2])
async def test_a_certificate_that_is_sent_but_not_needed_is_ignored(kind, make_site, ca, ends):
    intermediate = ca.create_child_ca()
    cross_signed_root = reissued(ca, trustme.CA(), days(ends))
    site = make_site(
        tls=sending(intermediate.issue_cert("127.0.0.1"), intermediate.cert_pem.bytes(), cross_signed_root)
    )
    assert (await run_check(check_of(kind, site) | {"expect": {"cert_days": {"gt": 99}}})).status == "up"


@every_type
async def test_an_intermediate_that_is_needed_counts(kind, make_site, ca):
    intermediate = trustme.CA()
    site = make_site(tls=sending(intermediate.issue_cert("127.0.0.1"), reissued(intermediate, ca, days(2))))
    result = await run_check(check_of(kind, site))
    assert result.reason == "cert_expiring"
    assert "127.0.0.1's CA" in result.message


@every_type
async def test_the_next_check_sees_a_renewed_certificate(kind, make_site, ca):
    site = make_site(tls=tls_context(ca.issue_cert("127.0.0.1", not_after=days(2))))
    (check,), references = prepared({"monitors": {"it": check_of(kind, site)}})
    async with open_context(references) as context:
        assert [(await run(check, context)).reason for _ in range(2)] == ["cert_expiring"] * 2
        ca.issue_cert("127.0.0.1").configure_cert(site.tls)  # The same context, which would accept its old tickets.
        assert (await run(check, context)).reason == "ok"


@pytest.mark.parametrize(
    ("first_ends", "second_name", "reason"),
    [(99, "b.test", "ok"), (99, "a.test", "certificate"), (2, "b.test", "cert_expiring")],
)
async def test_each_hop_has_its_own_name_and_verification(make_site, ca, first_ends, second_name, reason):
    first = make_site(tls=tls_context(ca.issue_cert("a.test", not_after=days(first_ends))))
    second, asked_for = make_site(tls=tls_context(ca.issue_cert(second_name))), []
    second.tls.sni_callback = lambda _, name, __: asked_for.append(name)
    second.serve("/")
    first.redirect("/", f"https://b.test:{second.port}/")
    http = {"url": f"https://a.test:{first.port}", "ca_file": "ca.pem"}
    network = network_with({"a.test": ["127.0.0.1"], "b.test": ["127.0.0.1"]})
    result = await run_check({"http": http, "expect": {"final_url": {"contains": "b.test"}}}, network)
    assert (result.reason, asked_for) == (reason, ["b.test"])


async def test_trust_given_to_one_check_is_not_lent_to_another(make_site, ca):
    site = make_site(tls=tls_context(ca.issue_cert("127.0.0.1")))
    monitors = {
        "own": check_of("http", site),
        "lax": check_of("http", site, insecure=True),
        "plain": {"http": site.url},
    }
    checks, references = prepared({"monitors": monitors})
    async with open_context(references) as context:
        assert [(await run(check, context)).status for check in checks * 2] == ["up", "up", "down"] * 2


async def test_a_client_certificate_is_shown_to_its_origin_only(make_site, ca):
    ca.issue_cert("client.test").private_key_and_cert_chain_pem.write_to_path("client.pem")
    context = tls_context(ca.issue_cert("127.0.0.1"))
    ca.configure_trust(context)
    context.verify_mode = ssl.CERT_REQUIRED
    site, other = make_site(tls=context), make_site(tls=context)
    with_certificate = check_of("http", site, client_cert={"cert": "client.pem"})
    assert (await run_check(with_certificate)).status == "up"
    assert (await run_check(check_of("http", site))).status == "down"
    site.redirect("/", other.serve("/"))
    assert ((await run_check(with_certificate)).status, other.seen) == ("down", [])


@pytest.mark.parametrize("curve", ["prime256v1", "secp384r1", "secp521r1"])
async def test_a_server_that_wants_another_key_exchange_is_reached(make_site, ca, curve):
    site = make_site(tls=tls_context(ca.issue_cert("127.0.0.1")))
    site.tls.set_ecdh_curve(curve)
    assert (await run_check(check_of("http", site))).status == "up"


async def test_a_body_that_ends_with_the_connection_is_whole_without_a_tls_goodbye(make_site, ca):
    def answer(request):
        request.wfile.write(b"HTTP/1.0 200 OK\r\n\r\nhello")
        request.close_connection = True

    site = make_site(tls=tls_context(ca.issue_cert("127.0.0.1")))
    http = {"url": site.route("/old", answer), "ca_file": "ca.pem"}
    result = await run_check({"http": http, "expect": {"body": "hello"}})
    assert result.status == "up", result.message


@every_type
async def test_tls_to_a_plain_port_is_down_and_a_bad_ca_file_is_unknown(kind, make_site, ca):
    plain = make_site()
    plain.url = plain.url.replace("http", "https")
    assert (await run_check(check_of(kind, plain) | {"timeout": "2s"})).reason in ("tls", "timeout")
    Path("bad.pem").write_text("not a certificate")
    result = await run_check(check_of(kind, make_site(tls=tls_context(ca.issue_cert("127.0.0.1"))), ca_file="bad.pem"))
    assert (result.status, result.reason) == ("unknown", "invalid")


async def test_cert_days_never_passes_without_a_certificate(site):
    result = await run_check({"http": site.serve("/"), "expect": {"cert_days": {"gt": 1}}})
    assert result.message == "cert_days: expected more than 1, got nothing"


async def test_a_mistyped_ssl_cert_file_is_not_the_targets_fault(make_site, ca, monkeypatch):
    site = make_site(tls=tls_context(ca.issue_cert("127.0.0.1")))
    for name, status in (("ca.pem", "up"), ("typo.pem", "unknown")):
        monkeypatch.setenv("SSL_CERT_FILE", name)
        assert (await run_check({"http": site.serve("/")})).status == status
