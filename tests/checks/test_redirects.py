import pytest

from tests.support.checking import network_with, run_check

SECRETS = {"headers": {"X-Api-Key": "key", "Cookie": "own=1", "Accept": "text/x"}, "auth": {"bearer": "token"}}


def credentials(seen):
    return [seen.headers[name] for name in ("X-Api-Key", "Cookie", "Authorization")]


async def test_ending_on_another_host_is_degraded_unless_expected(make_site):
    app, sign_in = make_site(), make_site("127.0.0.2")
    url = app.redirect("/", sign_in.serve("/login"))
    result = await run_check({"http": url})
    assert (result.status, result.reason) == ("degraded", "other_host")
    assert result.to_json("it")["final_url"] == sign_in.url + "/login"
    assert (await run_check({"http": url, "expect": {"final_url": {"contains": "/login"}}})).status == "up"
    assert (await run_check({"http": url, "expect": {"final_url": app.url}})).status == "down"


async def test_www_is_the_same_host(site):
    site.redirect("/", f"http://www.shop.test:{site.port}/home")
    site.serve("/home")
    network = network_with({"shop.test": ["127.0.0.1"], "www.shop.test": ["127.0.0.1"]})
    assert (await run_check({"http": f"http://shop.test:{site.port}"}, network)).status == "up"


async def test_credentials_are_kept_on_the_origin_and_dropped_on_any_other(make_site):
    app, other_port = make_site(), make_site()
    app.redirect("/", "/next")
    app.redirect("/next", other_port.serve("/"))
    await run_check({"http": {"url": app.url} | SECRETS})
    assert credentials(app.seen[1]) == ["key", "own=1", "Bearer token"]
    assert credentials(other_port.seen[0]) == [None, None, None]
    assert other_port.seen[0].headers["Accept"] == "text/x"


async def test_a_password_in_the_url_stays_on_its_origin_and_out_of_the_result(make_site):
    app, other = make_site(), make_site()
    app.redirect("/", "/next")
    app.redirect("/next", other.serve("/"))
    result = await run_check({"http": f"http://me:hunter2@127.0.0.1:{app.port}/"})
    assert [seen.headers["Authorization"] for seen in app.seen + other.seen] == ["Basic bWU6aHVudGVyMg=="] * 2 + [None]
    assert "hunter2" not in str(result.to_json("it"))


async def test_a_secret_body_is_not_sent_on_to_another_origin(make_site, monkeypatch):
    monkeypatch.setenv("PASSWORD", "hunter2")
    app, other = make_site(), make_site()
    result = await run_check({"http": {"url": app.redirect("/", other.serve("/"), 307), "json": {"p": "${PASSWORD}"}}})
    assert (result.reason, other.seen) == ("redirect", [])


@pytest.mark.parametrize(("status", "then"), [(302, ("GET", b"")), (303, ("GET", b"")), (308, ("POST", b"a=1"))])
async def test_a_post_is_redirected_as_a_browser_does_it(site, status, then):
    await run_check({"http": {"url": site.redirect("/", site.serve("/done"), status), "body": "a=1"}})
    assert (site.seen[1].method, site.seen[1].body) == then


async def test_a_cookie_set_on_the_way_comes_back_to_its_host_only(make_site):
    app, other = make_site(), make_site("127.0.0.2")

    def gate(request):
        if request.headers["Cookie"]:
            return request.reply("", 302, {"Location": other.serve("/")})
        return request.reply("", 302, {"Location": "/", "Set-Cookie": "seen=1"})

    await run_check({"http": app.route("/", gate)})
    assert [seen.headers["Cookie"] for seen in app.seen + other.seen] == [None, "seen=1", None]


@pytest.mark.parametrize("to", ["/", "file:///etc/passwd", "ftp://127.0.0.1/", "http://[broken"])
async def test_a_loop_or_a_redirect_out_of_http_is_down(site, to):
    result = await run_check({"http": site.redirect("/", to)})
    assert (result.status, result.reason) == ("down", "redirect")


async def test_a_redirect_can_be_the_expected_answer(site):
    http = {"url": site.redirect("/", "/new", 301), "follow_redirects": False}
    assert (await run_check({"http": http, "expect": {"status": 301, "headers": {"LOCATION": "/new"}}})).status == "up"
    assert (await run_check({"http": http})).status == "down"


async def test_a_location_with_spaces_and_accents_is_followed(site):
    site.serve("/caf%C3%A9%20x")
    assert (await run_check({"http": site.redirect("/a/b", "../café x".encode().decode("latin-1"))})).status == "up"


async def test_saying_where_it_must_not_end_does_not_excuse_another_host(make_site):
    url = make_site().redirect("/", make_site("127.0.0.2").serve("/login"))
    assert (await run_check({"http": url, "expect": {"final_url": {"not_contains": "/error"}}})).reason == "other_host"


async def test_a_public_variable_made_of_a_secret_is_secret(make_site, monkeypatch):
    monkeypatch.setenv("PASSWORD", "hunter2")
    app, other = make_site(), make_site()
    check = {"http": {"url": app.redirect("/", other.serve("/"), 307), "body": "${FORM}"}}
    await run_check(check, variables={"FORM": {"value": "p=${PASSWORD}", "secret": False}})
    assert (len(app.seen), other.seen) == (1, [])
