import json
import signal
import subprocess
import sys
import time
from email import message_from_bytes
from itertools import islice

import pytest

from pitbird import errors
from pitbird.cli.exits import exit_for
from pitbird.client.connection import Connection, connect, path
from pitbird.client.server import find_server, server_at
from pitbird.client.streams import EventReader
from tests.support.server import eventually
from tests.support.site import free_port, tls_context

TOKEN = "pit_live_" + "a" * 40
STREAM = {"Content-Type": "text/event-stream"}


def client_of(url, **options):
    return Connection(server_at(url, TOKEN), pauses=(0, 0), **options)


def in_turn(*answers):
    waiting = list(answers)
    return lambda request: (waiting.pop(0) if len(waiting) > 1 else waiting[0])(request)


def says(document, status=200, headers=None):
    return lambda request: request.reply(json.dumps(document), status, headers)


def refuses(status, code="why", headers=None, **more):
    return says({"error": {"code": code, "message": "Because.", **more}}, status, headers)


def hangs_up(request):
    request.close_connection = True


def test_the_environment_names_the_server(monkeypatch):
    monkeypatch.setenv("PITBIRD_URL", "")
    monkeypatch.setenv("PITBIRD_TOKEN", "")
    with pytest.raises(errors.NotSignedInError, match="PITBIRD_TOKEN"):
        connect()
    monkeypatch.setenv("PITBIRD_TOKEN", f"{TOKEN}\r\n")
    assert (find_server().url, find_server().token) == ("http://127.0.0.1:8470", TOKEN)
    assert TOKEN not in repr(find_server())
    monkeypatch.setenv("PITBIRD_URL", TOKEN)
    with pytest.raises(errors.InputError) as swapped:
        find_server()
    assert TOKEN not in swapped.value.message


def test_a_real_server_is_read_and_its_refusals_keep_their_kind(api, server):
    with Connection(server_at(f"{server.url}/", api.token)) as client:
        assert list(client.items(path("variables"))) == []
        with pytest.raises(errors.NotFoundError, match="NOPE"):
            client.get(path("variables", "NOPE"))
    with client_of(server.url) as stranger, pytest.raises(errors.NotSignedInError):
        stranger.get(path("variables"))


def test_pages_are_followed_over_one_connection(site):
    ports = set()

    def page(request):
        ports.add(request.client_address)
        says({"items": [2], "next": None} if "after=k" in request.path else {"items": [1], "next": "k"})(request)

    site.routes["/api/things"] = page
    assert list(client_of(site.url).items(path("things"), tag=["a b", "c"], paused=True, name=None)) == [1, 2]
    assert site.seen[0].path == "/api/things?limit=1000&tag=a+b&tag=c&paused=true"
    assert len(ports) == 1


@pytest.mark.parametrize(
    ("status", "code"), [(401, 4), (403, 4), (404, 2), (409, 2), (413, 2), (422, 2), (429, 5), (500, 5), (503, 5)]
)
def test_an_error_keeps_its_code_and_gets_its_exit(site, status, code):
    site.routes["/api/x"] = refuses(status, problems=[{"place": "a"}])
    with pytest.raises(errors.PitbirdError) as caught:
        client_of(site.url).get("/api/x")
    assert (caught.value.code, caught.value.message, exit_for(caught.value)) == ("why", "Because.", code)
    assert code != 2 or caught.value.problems == ({"place": "a"},)


@pytest.mark.parametrize("status", [200, 302, 401, 404])
def test_another_kind_of_server_is_exit_5_and_no_redirect_is_followed(site, status):
    site.routes["/api/x"] = lambda request: request.reply("<h1>Sign in</h1>", status, {"Location": "/elsewhere"})
    with pytest.raises(errors.UnavailableError, match="PITBIRD_URL"):
        client_of(site.url).get("/api/x")
    assert len(site.seen) == 1


def test_an_idempotent_request_is_repeated_after_the_wait_that_was_asked_for(site):
    site.routes["/api/x"] = in_turn(hangs_up, refuses(429, headers={"Retry-After": "1"}), says("done"))
    began = time.monotonic()
    assert client_of(site.url).put("/api/x", {"a": "é"}) == "done"
    assert time.monotonic() - began >= 1
    assert [json.loads(seen.body) for seen in site.seen] == [{"a": "é"}] * 3


def test_a_delete_whose_first_answer_was_lost_succeeds(site):
    site.routes["/api/x"] = in_turn(hangs_up, refuses(404, "not_found"))
    assert client_of(site.url).delete("/api/x") is None


@pytest.mark.parametrize("answer", [hangs_up, lambda request: request.hang(), lambda request: request.reply("", 504)])
def test_an_uncertain_post_is_sent_once_even_after_a_kept_connection(site, answer):
    site.routes |= {"/api/warm": says({}), "/api/x": answer}
    client = client_of(site.url, timeout=1.5)
    client.get("/api/warm")
    with pytest.raises(errors.UnavailableError, match=r"not sent again\. Check the runs first"):
        client.post("/api/x", {}, check="the runs")
    assert [seen.method for seen in site.seen] == ["GET", "POST"]


def test_a_post_that_never_left_is_not_called_uncertain():
    with pytest.raises(errors.UnavailableError) as caught:
        client_of(f"http://127.0.0.1:{free_port()}").post("/api/x")
    assert caught.value.code == "unreachable"


def test_a_token_that_comes_back_in_an_error_is_masked(site):
    site.routes["/api/x"] = says({"error": {"code": "x", "message": f"Bad: {TOKEN}"}}, 401)
    with pytest.raises(errors.NotSignedInError, match=r"^Bad: \*\*\*$"):
        client_of(site.url).get("/api/x")


def test_an_id_stays_one_part_of_the_path():
    assert path("monitors", "../tokens?x") == "/api/monitors/..%2Ftokens%3Fx"
    with pytest.raises(errors.InputError):
        path("monitors", "..")


def test_an_upload_is_a_multipart_form(site):
    site.routes["/api/x"] = says({})
    client_of(site.url).upload("PUT", "/api/x", {"file": ('a".bin', b"\0\r\n\xff")}, {"note": "é"})
    seen = site.seen[0]
    note, file = message_from_bytes(
        f"Content-Type: {seen.headers['Content-Type']}\n\n".encode() + seen.body
    ).get_payload()
    assert (note.get_payload(decode=True), file.get_payload(decode=True)) == ("é".encode(), b"\0\r\n\xff")


def test_a_stream_resumes_after_its_last_whole_event_until_it_is_refused(site):
    site.routes["/api/events"] = in_turn(
        lambda request: request.reply(': hi\n\nid: 1\nevent: a\ndata: {"n": 1}\n\nid: 2\ndata: {"n', 200, STREAM),
        refuses(503),
        lambda request: request.reply("id: 2\r\nevent: b\r\ndata: [1,\r\ndata: 2]\r\n\r\n", 200, STREAM),
        refuses(401),
    )
    events = client_of(site.url).events("/api/events")
    assert list(islice(events, 2)) == [("1", "a", {"n": 1}), ("2", "b", [1, 2])]
    with pytest.raises(errors.NotSignedInError):
        next(events)
    assert [seen.headers["Last-Event-ID"] for seen in site.seen] == [None, "1", "1", "2"]


def test_an_event_may_be_cut_anywhere():
    text = 'id: 7\r\ndata: "é"\r\n\r\n'.encode()
    assert list(EventReader(None).read(bytes([byte]) for byte in text)) == [("7", "message", "é")]


def test_the_proxy_of_the_environment_is_used_except_for_this_machine(site, monkeypatch):
    site.routes |= {"http://pitbird.test/api/x": says("proxied"), "/api/x": says("direct")}
    monkeypatch.setenv("HTTP_PROXY", site.url)
    assert client_of("http://pitbird.test").get("/api/x") == "proxied"
    assert client_of(site.url).get("/api/x") == "direct"


def test_ctrl_c_ends_a_wait_and_the_import_needs_no_pydantic(site):
    site.routes["/api/x"] = lambda request: request.hang()
    script = (
        "import signal, sys; from pitbird.client.connection import connect\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "try: connect().get('/api/x')\n"
        "except KeyboardInterrupt: print('pydantic' in sys.modules)"
    )
    env = {"PITBIRD_URL": site.url, "PITBIRD_TOKEN": TOKEN}
    with subprocess.Popen([sys.executable, "-c", script], env=env, stdout=subprocess.PIPE, text=True) as process:
        eventually(lambda: site.seen)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=30)[0] == "False\n"


def test_a_private_ca_is_trusted_only_through_ssl_cert_file(make_site, ca, monkeypatch):
    secure = make_site(tls=tls_context(ca.issue_cert("127.0.0.1")))
    secure.routes["/api/x"] = says("hello")
    with pytest.raises(errors.UnavailableError, match="SSL_CERT_FILE"):
        client_of(secure.url).get("/api/x")
    monkeypatch.setenv("SSL_CERT_FILE", "ca.pem")
    assert client_of(secure.url).get("/api/x") == "hello"
