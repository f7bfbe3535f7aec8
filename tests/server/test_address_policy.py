"""Every kind of outgoing connection, through a real server that lets one organisation reach 127.0.0.1."""

import socket
from contextlib import contextmanager

import pytest

from tests.support.receivers import mail_channel

PAGE = "<h1>Welcome</h1>"


@contextmanager
def never_reached(host):
    """A port that would hold on to any connection or datagram."""
    with socket.create_server((host, 0)) as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(tcp.getsockname())
        yield tcp.getsockname()[1]
        tcp.setblocking(False), udp.setblocking(False)
        with pytest.raises(BlockingIOError):
            tcp.accept()
        with pytest.raises(BlockingIOError):
            udp.recv(1)


def flow(url, **more):
    return {"flow": {"url": url, "outcomes": [{"role": "heading", "name": "Welcome"}]}, **more}


def checks_of(host, port):
    place = f"{host}:{port}"
    return {
        "http": {"http": f"http://{place}"},
        "proxy": {"http": {"url": f"http://{place}", "proxy": f"http://{place}"}},
        "steps": {"steps": [{"http": f"http://{place}"}]},
        "tcp": {"tcp": place},
        "tls": {"tls": place},
        "dns": {"dns": {"name": "shop.example", "server": place}},
        "ping": {"ping": host},
        "flow": flow(f"http://{place}"),
    }


def channels_of(host, port):
    url = f"http://{host}:{port}/"
    return {
        "webhook": {"webhook": url},
        "slack": {"slack": url},
        "pagerduty": {"pagerduty": {"routing_key": "0123456789", "url": url}},
        "email": {"email": mail_channel(port)["email"] | {"host": host}},
        "apprise": {"apprise": f"json://{host}:{port}/"},
    }


def results(api, checks):
    for name, check in checks.items():
        api.ok("POST", "/api/monitors", check | {"id": name, "paused": True})
    runs = {name: api.ok("POST", f"/api/monitors/{name}/run")["id"] for name in checks}
    return {name: api.ok("GET", f"/api/runs/{run}", wait=50) for name, run in runs.items()}


def assert_all_refused(api, checks, channels):
    for name, run in results(api, checks).items():
        assert (run["status"], "--allow-private" in run["message"]) == ("unknown", True), (name, run["message"])
    for name, channel in channels.items():
        api.ok("POST", "/api/notifications", channel | {"id": name})
        sent = api.ok("POST", f"/api/notifications/{name}/test")
        assert (sent["state"], "--allow-private" in sent["error"]) == ("failed", True), (name, sent["error"])


def test_a_private_range_is_open_to_its_organisation_alone_and_leads_no_further(make_server, site):
    server = make_server("--allow-private", "Ours=127.0.0.1/32")
    ours, theirs = server.client("ours"), server.client("theirs")
    url = site.serve("/", PAGE)
    assert {run["status"] for run in results(ours, {"site": {"http": url}, "page": flow(url)}).values()} == {"up"}
    site.seen.clear()
    with never_reached("127.0.0.1") as port:
        checks = checks_of("127.0.0.1", port) | {"site": {"http": url}, "page": flow(url)}
        assert_all_refused(theirs, checks, channels_of("127.0.0.1", port))
    assert site.seen == []
    with never_reached("127.0.0.2") as port:
        beyond = f"127.0.0.2:{port}"
        opens = f"<script>new WebSocket('ws://{beyond}').onopen = () => document.write('{PAGE}')</script>"
        onward = {
            "redirect": {"http": site.redirect("/on", f"http://{beyond}")},
            "through-proxy": {"http": {"url": f"http://{beyond}", "proxy": site.url}},
            "page-redirect": flow(site.url + "/on"),
            "script": flow(site.serve("/script", f'<script src="http://{beyond}/app.js"></script>'), timeout="5s"),
            "socket": flow(site.serve("/socket", opens), timeout="5s"),
        }
        assert_all_refused(ours, checks_of("127.0.0.2", port) | onward, channels_of("127.0.0.2", port))
