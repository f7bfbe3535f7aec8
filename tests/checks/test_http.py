import asyncio
import gzip
import json
import socket
import time
import zlib
from base64 import b64encode

import pytest

from pitbird.checks.context import open_context
from pitbird.checks.engine import run
from pitbird.errors import InputError
from tests.support.checking import network_with, prepared, run_check
from tests.support.site import free_port


def verdict(result):
    return result.status, result.reason


async def test_a_success_is_up_with_its_phases(site):
    def slowly(request):
        time.sleep(0.05)
        request.reply("hello")

    result = await run_check({"http": site.route("/", slowly)})
    row = result.to_json("it")
    assert (row["status"], row["http_status"], row["final_url"]) == ("up", 200, site.url + "/")
    assert row["timings"]["tls_ms"] == 0
    assert 0 < row["timings"]["connect_ms"] < sum(row["timings"].values()) <= row["duration_ms"]
    assert row["duration_ms"] >= 50


@pytest.mark.parametrize(
    ("expected", "status", "message"),
    [
        (None, 204, "status 204"),
        (None, 500, "status: expected 2xx, got 500"),
        (None, 304, "status: expected 2xx, got 304"),
        (404, 404, "status 404"),
        (201, 200, "status: expected 201, got 200"),
        ([200, "4xx"], 418, "status 418"),
        ([200, 204], 201, "status: expected one of 200, 204, got 201"),
        ({"lt": 500}, 503, "status: expected less than 500, got 503"),
    ],
)
async def test_the_status_is_held_to_what_is_expected(site, expected, status, message):
    result = await run_check(
        {"http": site.serve("/", status=status), "expect": {"status": expected} if expected else {}}
    )
    assert (result.message, result.status) == (message, "down" if "expected" in message else "up")


async def test_a_refused_connection_is_down():
    result = await run_check({"http": f"http://127.0.0.1:{free_port()}"})
    assert verdict(result) == ("down", "connect")
    assert "connection refused" in result.message


async def test_a_slow_answer_is_degraded_and_an_expected_duration_makes_it_down(site):
    url = site.route("/", lambda request: (time.sleep(0.05), request.reply()))
    assert verdict(await run_check({"http": url, "degraded_after": "10ms"})) == ("degraded", "slow")
    late = await run_check({"http": url, "expect": {"duration": {"lt": "10ms"}}})
    assert late.status == "down"
    assert late.message.startswith("duration: expected less than 10ms, got ")
    assert (await run_check({"http": url, "expect": {"duration": {"lt": "1m"}}})).status == "up"


async def test_the_request_is_sent_as_written(site):
    url = site.serve("/a%20b")
    http = {"url": f"{site.url}/a b?q=ü#part", "method": "put", "json": {"n": 1, "zip": "012", "ok": True}}
    await run_check({"http": http | {"headers": {"X-Empty": "", "X-N": 7}, "auth": {"bearer": "token"}}})
    await run_check({"http": {"url": url, "body": "a=1", "auth": {"username": "me", "password": "pö:w"}}})
    await run_check({"http": {"url": url, "method": "HEAD"}})
    put, post, head = site.seen
    assert (put.method, put.path) == ("PUT", "/a%20b?q=%C3%BC")
    assert json.loads(put.body) == {"n": 1, "zip": "012", "ok": True}
    assert [put.headers[name] for name in ("Content-Type", "X-Empty", "X-N", "Authorization")] == [
        "application/json",
        "",
        "7",
        "Bearer token",
    ]
    assert (post.method, post.body) == ("POST", b"a=1")
    assert post.headers["Authorization"] == "Basic " + b64encode("me:pö:w".encode()).decode()
    assert head.method == "HEAD"


async def test_nothing_of_one_check_reaches_the_next(site):
    url = site.serve("/", headers={"Set-Cookie": "session=1"})
    first = {"http": {"url": url, "method": "DELETE", "body": "x", "headers": {"X-Key": "k", "Cookie": "own=1"}}}
    checks, references = prepared({"monitors": {"first": first, "second": {"http": url}}})
    async with open_context(references) as context:
        for check in (*checks, checks[1]):
            await run(check, context)
    for seen in site.seen[1:]:
        assert (seen.method, seen.body, seen.headers["X-Key"], seen.headers["Cookie"]) == ("GET", b"", None, None)


@pytest.mark.parametrize(
    ("content_type", "body"),
    [
        ("text/html; charset=ISO-8859-1", "Größe 5 €".encode("cp1252")),
        ("text/html", '<meta charset="windows-1252">Größe 5 €'.encode("cp1252")),
        ("text/html; charset=iso-8859-1", "Größe 5 €".encode("utf-8-sig")),
        ("text/plain", "Größe 5 €".encode("utf-16")),
        ("text/html; charset=nonsense", "Größe 5 €".encode()),
    ],
)
async def test_a_keyword_is_found_in_a_page_that_is_not_utf8(site, content_type, body):
    url = site.serve("/", body, headers={"Content-Type": content_type})
    assert (await run_check({"http": url, "expect": {"body": {"contains": "Größe 5 €"}}})).status == "up"
    assert (await run_check({"http": url, "expect": {"body": {"not_contains": "Größe"}}})).status == "down"


def stream(chunk, pause):
    def answer(request):
        request.wfile.write(b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n")
        while not request.server.site.closed.wait(pause):
            request.wfile.write(chunk)

    return answer


async def test_a_trickling_body_meets_the_one_deadline(site):
    result = await run_check({"http": site.route("/", stream(b"x", 0.05)), "timeout": "1s"})
    assert verdict(result) == ("down", "timeout")
    assert "did not end within 1s" in result.message


async def test_the_deadline_covers_all_redirects_together(site):
    for number in range(10):
        to = {"Location": f"/{number + 1}"}
        site.route(f"/{number}", lambda request, to=to: (time.sleep(0.2), request.reply("", 302, to)))
    site.serve("/10")
    assert verdict(await run_check({"http": site.url + "/0", "timeout": "700ms"})) == ("down", "timeout")


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ({"contains": "early"}, ("up", "ok")),
        ({"contains": "never"}, ("down", "body_too_large")),
        ({"not_contains": "never"}, ("down", "body_too_large")),
        ({"not_matches": "never"}, ("down", "body_too_large")),
        ({"length": {"lt": 999999}}, ("down", "body_too_large")),
    ],
)
async def test_an_endless_body_is_cut_and_proves_no_absence(site, body, expected):
    http = {"url": site.route("/", stream(b"early " * 9999, 0)), "max_body": "100KB"}
    assert verdict(await run_check({"http": http, "expect": {"body": body}})) == expected


async def test_a_body_of_exactly_the_cap_is_whole(site):
    http = {"url": site.serve("/", "x" * 1000), "max_body": "1KB"}
    assert (await run_check({"http": http, "expect": {"body": {"not_contains": "y"}}})).status == "up"


async def test_a_gzip_that_expands_to_a_gigabyte_is_cut_at_the_decoded_cap(site):
    packer = zlib.compressobj(wbits=31)
    start, megabyte = (packer.compress(bytes(10**6)) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    url = site.serve("/", start + megabyte * 999, headers={"Content-Encoding": "gzip"})
    result = await run_check({"http": url, "expect": {"body": {"not_contains": "error"}}})
    assert verdict(result) == ("down", "body_too_large")
    assert len(result.response.body) == 10_000_000


async def test_a_compressed_body_is_decoded_and_a_mislabelled_one_is_named(site):
    expect, gzipped = {"body": {"contains": "hello"}}, {"Content-Encoding": "gzip"}
    good, bad = site.serve("/good", gzip.compress(b"hello"), 200, gzipped), site.serve("/bad", "hello", 200, gzipped)
    assert (await run_check({"http": good, "expect": expect})).status == "up"
    assert "Content-Encoding" in (await run_check({"http": bad, "expect": expect})).message


async def test_a_content_encoding_that_browsers_ignore_is_ignored(site):
    url = site.serve("/", "hello", headers={"Content-Encoding": "UTF-8"})
    assert (await run_check({"http": url, "expect": {"body": "hello"}})).status == "up"


@pytest.mark.parametrize(
    ("body", "message"),
    [("", "the body is empty"), (" \n", "the body is empty"), ("<html>", "not JSON"), ("[" * 100_000, "not JSON")],
    ids=["empty", "blank", "html", "deep"],
)
async def test_a_200_without_json_fails_even_a_json_assertion_of_absence(site, body, message):
    result = await run_check({"http": site.serve("/", body), "expect": {"json": {"$.error": {"exists": False}}}})
    assert verdict(result) == ("down", "assertion")
    assert message in result.message


@pytest.mark.parametrize(
    ("raw", "message"),
    [
        (b"", "without an answer"),
        (b"SSH-2.0-OpenSSH\r\n", "did not answer in HTTP"),
        (b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\nhalf", "before the end of the body"),
    ],
)
async def test_a_broken_answer_is_down(site, raw, message):
    def answer(request):
        request.wfile.write(raw)
        request.close_connection = True

    result = await run_check({"http": site.route("/", answer)})
    assert verdict(result) == ("down", "protocol")
    assert message in result.message


@pytest.mark.parametrize(
    ("name", "on_the_wire"), [("münchen.test", "xn--mnchen-3ya.test"), ("Faß.test", "xn--fa-hia.test")]
)
async def test_names_are_idna_2008(site, name, on_the_wire):
    site.serve("/")
    result = await run_check({"http": f"http://{name}:{site.port}"}, network_with({on_the_wire: ["127.0.0.1"]}))
    assert result.status == "up"
    assert site.seen[0].headers["Host"] == f"{on_the_wire}:{site.port}"


@pytest.mark.parametrize("check_type", ["http", "tcp"])
@pytest.mark.parametrize("dead", ["refusing", "silent"])
async def test_one_dead_address_among_a_names_is_no_outage(site, check_type, dead):
    site.serve("/")
    # A listener whose queue is full drops new connections without a word.
    with socket.create_server(("127.0.0.3", site.port), backlog=0), socket.create_connection(("127.0.0.3", site.port)):
        network = network_with({"two.test": ["127.0.0.2" if dead == "refusing" else "127.0.0.3", "127.0.0.1"]})
        target = f"two.test:{site.port}"
        result = await run_check({check_type: f"http://{target}" if check_type == "http" else target}, network)
    assert result.status == "up"


async def test_ip_family_picks_the_addresses(site):
    site.serve("/")
    url, network = f"http://four.test:{site.port}", lambda: network_with({"four.test": ["127.0.0.1"]})
    assert (await run_check({"http": {"url": url, "ip_family": "ipv4"}}, network())).status == "up"
    result = await run_check({"http": {"url": url, "ip_family": "ipv6"}}, network())
    assert (result.reason, result.message) == ("dns", "four.test has no IPv6 address")


async def test_a_proxy_gets_the_request_and_its_own_failure_is_not_the_targets(site):
    site.serve("http://app.test/", "through")
    http = {"url": "http://app.test/", "proxy": f"http://me:pw@127.0.0.1:{site.port}"}
    assert (await run_check({"http": http, "expect": {"body": "through"}})).status == "up"
    assert site.seen[0].headers["Proxy-Authorization"] == "Basic bWU6cHc="
    assert verdict(await run_check({"http": http | {"proxy": f"127.0.0.1:{free_port()}"}})) == ("unknown", "proxy")
    for status, expected in ((407, ("unknown", "proxy")), (502, ("down", "connect"))):
        site.serve("app.test:443", status=status)
        assert verdict(await run_check({"http": http | {"url": "https://app.test"}})) == expected


async def test_the_environments_proxy_serves_all_but_this_machine(make_site, monkeypatch):
    proxy, local = make_site(), make_site()
    proxy.serve("http://app.test/")
    monkeypatch.setenv("http_proxy", proxy.url)
    assert (await run_check({"http": "http://app.test"}, network_with({}))).status == "up"
    assert (await run_check({"http": local.serve("/")})).status == "up"
    monkeypatch.setenv("no_proxy", "app.test")
    assert (await run_check({"http": "http://app.test"}, network_with({}))).reason == "dns"
    assert len(proxy.seen) == 1


async def test_headers_that_never_end_are_down(site):
    def answer(request):
        request.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Ty")
        request.close_connection = True

    assert verdict(await run_check({"http": site.route("/", answer)})) == ("down", "protocol")


async def test_a_meta_tag_inside_json_does_not_set_its_charset(site):
    body = '{"html": "<meta charset=iso-8859-1>", "city": "Zürich"}'
    for content_type, encoding in (("application/json", "utf-8"), ("application/json; charset=latin1", "latin-1")):
        url = site.serve("/", body.encode(encoding), headers={"Content-Type": content_type})
        assert (await run_check({"http": url, "expect": {"json": {"$.city": "Zürich"}}})).status == "up"


async def test_a_head_request_cannot_have_its_body_tested(site):
    with pytest.raises(InputError, match="no body"):
        await run_check({"http": {"url": site.url, "method": "head"}, "expect": {"body": {"not_contains": "error"}}})


async def test_a_silent_proxy_is_not_the_targets_fault(site):
    site.route("app.test:443", lambda request: request.hang())
    result = await run_check({"http": {"url": "https://app.test", "proxy": site.url}, "timeout": "300ms"})
    assert verdict(result) == ("unknown", "proxy")


@pytest.mark.parametrize(
    ("limit", "expected"),
    [
        ({"timeout": "600ms"}, {("unknown", "late"), ("up", "ok")}),
        ({"expect": {"duration": {"lt": "600ms"}}}, {("unknown", "late")}),
        ({"degraded_after": "600ms"}, {("up", "ok")}),
    ],
)
async def test_time_in_which_pitbird_stood_still_is_not_held_against_the_target(site, limit, expected):
    loop = asyncio.get_running_loop()
    url = site.route(
        "/", lambda request: (loop.call_soon_threadsafe(time.sleep, 0.8), time.sleep(0.1), request.reply())
    )
    assert verdict(await run_check({"http": url} | limit)) in expected
