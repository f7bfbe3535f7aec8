import json
import socket
from http.client import HTTPResponse

import pytest

from tests.support.server import Api

JSON = {"Content-Type": "application/json"}


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b'{"value": "' + b"x" * 2_100_000 + b'"}', 413, "too_large"),
        (b'{"value": ' + b"[" * 70 + b"]" * 70 + b"}", 422, "nested more than 64"),
        (b"[" * 100_000, 400, "nested more than 64"),
        (json.dumps(dict.fromkeys(range(1001))), 422, "more than 1,000 keys"),
        ('{"value": "é"}'.encode("cp1252"), 400, "not UTF-8"),
        ('{"value": "é"}'.encode("utf-16"), 422, "not UTF-8"),
        (b'{"value": NaN}', 422, "not valid JSON"),
        (b'{"value": "\\ud800"}', 422, "not valid JSON"),
        (b"{'value': 1}", 422, "JSON"),
    ],
    ids=["large", "deep", "bottomless", "wide", "cp1252", "utf-16", "nan", "surrogate", "not-json"],
)
def test_a_body_past_a_limit_is_refused_in_the_one_error_shape(api, body, status, cause):
    response = api.post("/api/variables", content=body, headers=JSON)
    assert (response.status_code, sorted(response.json()["error"])) == (status, ["code", "message"])
    assert cause in response.text
    assert api.items("/api/variables") == []


@pytest.mark.parametrize(
    ("sent", "message"),
    [
        ({"data": {"name": "ci"}}, "The body must be a JSON object, sent as application/json."),
        ({"content": '{"name": ci}', "headers": JSON}, "The body is not valid JSON, at character 9: Expecting value."),
        ({"json": {"name": "ci", "rol": "editor"}}, "rol: is not known here"),
        ({"json": {"name": " "}}, "name: expected a name of 1 to 100 printable characters"),
    ],
)
def test_a_mistaken_body_is_answered_in_plain_words(api, sent, message):
    assert api.post("/api/tokens", **sent).json()["error"]["message"] == message


def test_what_is_not_http_is_refused_in_the_one_error_shape(server):
    with socket.create_connection(("127.0.0.1", server.port), 30) as connection:
        connection.sendall(b"GET /a b HTTP/1.1\r\n\r\n")
        (answer := HTTPResponse(connection)).begin()
        assert (answer.status, json.load(answer)["error"]["code"]) == (400, "bad_request")


def test_a_head_without_end_is_cut_off(server):
    with socket.create_connection(("127.0.0.1", server.port), 30) as connection, pytest.raises(ConnectionError):
        connection.sendall(b"GET /livez HTTP/1.1\r\n")
        for _ in range(5000):
            connection.sendall(b"Filler: " + b"x" * 8000 + b"\r\n")


def test_a_caller_past_its_rate_waits_and_others_do_not(make_server):
    server = make_server("--rate-limit", "5")
    busy, other = server.client(), server.client()
    answers = [busy.get("/api/variables") for _ in range(6)]
    assert [answer.status_code for answer in answers] == [200] * 5 + [429]
    assert 1 <= int(answers[-1].headers["Retry-After"]) <= 60
    assert other.get("/api/variables").status_code == 200


@pytest.mark.parametrize("path", ["setup", "sign-in", "invitation/preview", "invitation/accept"])
def test_a_way_in_takes_its_longest_fields_in_their_longest_spelling_and_not_much_more(server, path):
    escaped = "\N{BIRD}"  # Twelve bytes in JSON.
    lengths = {"secret": 2000, "email": 508, "password": 1024, "name": 100}
    longest = json.dumps({key: escaped * length for key, length in lengths.items()}, indent=4)
    with Api(server.url) as stranger:
        assert stranger.post(f"/api/{path}", content=longest, headers=JSON).status_code == 422
        assert stranger.post(f"/api/{path}", content=longest.ljust(50_001), headers=JSON).status_code == 413
