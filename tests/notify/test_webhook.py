import hmac
import time
from base64 import b64encode
from email.utils import formatdate

import pytest

from pitbird.egress.network import Network
from pitbird.egress.policy import AddressPolicy
from pitbird.notify.signing import signature_headers
from tests.notify.sending import PAGE, posted, send
from tests.support.site import free_port, tls_context

KEY = bytes(range(32))


def signature_for(request, key):
    signed = f"{request.headers['webhook-id']}.{request.headers['webhook-timestamp']}.".encode() + request.body
    return "v1," + b64encode(hmac.digest(key, signed, "sha256")).decode()


def test_the_signature_is_that_of_the_published_example():
    secret, body = "whsec_" + "MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw", b'{"test": 2432232314}'
    headers = dict(signature_headers(secret, "msg_p5jXN8AQM9LWM0D4loKWxJek", body, 1614265330.7))
    assert headers["webhook-signature"] == "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="


@pytest.mark.parametrize(
    ("secret", "keys"),
    [
        ("whsec_" + b64encode(KEY).decode(), [KEY]),
        ("whsec_" + b64encode(KEY).decode().rstrip("=") + "\n", [KEY]),
        ("correct horse", [b"correct horse"]),
        (b64encode(KEY).decode(), [KEY, b64encode(KEY)]),
    ],
)
async def test_a_receiver_can_verify_what_arrives(site, secret, keys):
    result = await send({"webhook": {"url": site.serve("/hook"), "secret": "${KEY}"}}, values={"KEY": secret})
    (request,) = site.seen
    assert result.status == "delivered"
    assert request.headers["webhook-signature"].split() == [signature_for(request, key) for key in keys]
    assert abs(int(request.headers["webhook-timestamp"]) - time.time()) < 300


async def test_the_body_names_the_event_and_the_delivery_and_carries_the_payload(site):
    await send({"webhook": {"url": site.serve("/hook"), "headers": {"X-Team": "shop"}}})
    (body,), (request,) = posted(site), site.seen
    assert (body["event"], body["guard"], body["title"]) == ("guard.page", {"id": "shop"}, "Errors are at 9%")
    assert body["delivery_id"] == request.headers["webhook-id"] == PAGE.delivery_id
    assert (request.headers["content-type"], request.headers["x-team"]) == ("application/json", "shop")


async def test_without_a_secret_nothing_passes_for_a_signature(site):
    await send({"webhook": site.serve("/hook")})
    assert "webhook-signature" not in site.seen[0].headers


async def test_a_secret_that_turns_out_empty_is_an_error_and_not_an_unsigned_request(site):
    result = await send({"webhook": {"url": site.serve("/hook"), "secret": "${KEY}"}}, values={"KEY": ""})
    assert (result.status, result.retry_after, site.seen) == ("failed", None, [])
    assert "secret: must not be empty" in result.error


@pytest.mark.parametrize(
    ("status", "header", "retry_after"),
    [
        (429, "30", 30),
        (429, None, 0),
        (429, "soon", 0),
        (429, "9" * 400, 86400),
        (429, "Thu, 01 Jan 1970 00:00:00 GMT", 0),
        (503, "7", 7),
        (500, None, 0),
        (408, None, 0),
        (400, None, None),
        (404, "5", None),
        (410, None, None),
    ],
)
async def test_the_answer_says_whether_and_when_to_retry(site, status, header, retry_after):
    result = await send({"webhook": site.serve("/hook", "no", status, {"Retry-After": header} if header else {})})
    assert (result.status, result.retry_after, result.may_have_arrived) == ("failed", retry_after, True)
    assert result.error == f"127.0.0.1 answered {status}: no"


async def test_retry_after_may_be_a_date(site):
    later = formatdate(time.time() + 3600, usegmt=True)
    result = await send({"webhook": site.serve("/hook", "", 429, {"Retry-After": later})})
    assert 3000 < result.retry_after <= 3600


async def test_a_redirect_is_not_followed(site):
    result = await send({"webhook": site.redirect("/hook", site.serve("/elsewhere"), 307)})
    assert (result.status, result.retry_after, len(site.seen)) == ("failed", None, 1)


async def test_a_request_that_got_no_answer_may_have_arrived(site):
    result = await send({"webhook": site.route("/hook", lambda request: request.hang())}, timeout=0.3)
    assert (result.status, result.retry_after, result.may_have_arrived) == ("failed", 0, True)


async def test_a_refused_connection_certainly_did_not_arrive():
    result = await send({"webhook": f"http://127.0.0.1:{free_port()}/hook"})
    assert (result.status, result.retry_after, result.may_have_arrived) == ("failed", 0, False)


async def test_an_error_page_that_repeats_the_request_leaks_no_secret(site):
    def echo(request):
        request.reply(f"{request.path} {request.headers['x-key'].split()[1]} pathtoken123 \x1b[2J", 404)

    url = site.route("/hooks/pathtoken123", echo) + "?key=querytoken456"
    result = await send({"webhook": {"url": url, "headers": {"X-Key": "Bearer headertoken789"}}})
    assert "answered 404" in result.error
    assert "token" not in result.error and "\x1b" not in result.error


async def test_a_certificate_is_verified(make_site, ca):
    url = make_site(tls=tls_context(ca.issue_cert("127.0.0.1"))).serve("/hook")
    assert "certificate" in (await send({"webhook": url})).error
    assert (await send({"webhook": {"url": url, "ca_file": "ca.pem"}})).status == "delivered"


async def test_the_address_policy_holds(site):
    result = await send({"webhook": site.serve("/hook")}, network=Network(AddressPolicy()))
    assert "--allow-private" in result.error
    assert (result.retry_after, site.seen) == (None, [])
