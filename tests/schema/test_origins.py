import pytest

from pitbird.checks.types import Check
from pitbird.notify.channels import SENDERS, Channel
from pitbird.references import References
from pitbird.schema.origins import UNKNOWN_ORIGIN, origins_of, parse_origin

VALUES = {"HOOK": "https://ana:pw@Hooks.test/T0/secret?k=v", "PORT": "25", "TOKEN": "hunter2", "id": "shop.test"}
MAIL = {"host": "mail.test", "from": "a@shop.test", "to": "b@team.test"}


def origins(data):
    return origins_of((Channel if data.keys() & SENDERS else Check).model_validate(data), References(VALUES))


def after_saving(url):
    return {"steps": [{"http": "https://a.test", "save": {"id": "$.id"}}, {"http": url}]}


def flow(*steps, **more):
    return {"flow": {"url": "https://a.test/in", "steps": steps, "outcomes": {"url": "https://seen.test"}, **more}}


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ({"http": {"url": "https://A.test:443/x", "proxy": "socks5h://u:p@p.test"}}, "https://a.test socks5://p.test"),
        ({"http": "https://a.test/${UNSET}"}, "https://a.test"),
        ({"http": "https://a.test\\@b.test/"}, "https://a.test"),
        (after_saving("https://b.test/${id}"), "https://a.test https://b.test"),
        (after_saving("https://u:${id}@b.test"), "https://a.test https://b.test"),
        ({"tcp": "[::1]:${PORT}"}, "tcp://[::1]:25"),
        ({"tcp": {"host": "a.test", "port": 1, "tls": True}}, "tls://a.test:1"),
        ({"tls": "a.test"}, "tls://a.test:443"),
        ({"ping": "a.test"}, "ping://a.test"),
        ({"dns": {"name": "x.${TOKEN}-1.zone.test", "server": "10.0.0.1:54"}}, "dns://zone.test dns://10.0.0.1:54"),
        ({"heartbeat": {"period": "1m"}}, ""),
        (flow({"goto": "/next"}, origins="https://id.test"), "https://a.test https://id.test"),
        (flow({"optional": [{"click": {"css": "a"}}, {"goto": "//b.test"}]}), "https://a.test https://b.test"),
        ({"slack": "${HOOK}"}, "https://hooks.test"),
        ({"pagerduty": {"routing_key": "k"}}, "https://events.pagerduty.com"),
        ({"email": MAIL | {"tls": "implicit"}}, "smtp://mail.test:465"),
        ({"email": MAIL | {"from": "${TOKEN} <a@shop.test>"}}, "smtp://mail.test:587 mailto://team.test"),
        ({"apprise": "jsons://u:${TOKEN}@a.test:8/x"}, "jsons://a.test:8"),
        ({"apprise": "mailto://u:${TOKEN}@a.test?smtp=b.test"}, "mailto://a.test mailto://b.test"),
    ],
)
def test_every_origin_is_found_in_the_spelling_that_people_type(data, expected):
    assert origins(data) == set(expected.split()) == set(map(parse_origin, expected.split()))


@pytest.mark.parametrize(
    "data",
    [
        *map(after_saving, ["${id}", "https://${id}/", "https://b.test${id}", "https://b.test:${id}/"]),
        {"tcp": "${UNSET}:1"},
        {"tcp": "a.test:${TOKEN}"},
        {"script": {"file": "a.py"}},
        flow({"use": "shared"}),
        flow({"goto": "/${UNSET}"}),
    ],
)
def test_an_origin_that_is_open_until_the_run_is_unknown(data):
    assert UNKNOWN_ORIGIN in origins(data)


def test_a_token_in_the_place_of_an_apprise_host_is_told_apart_but_not_shown():
    (one,), (other,) = origins({"apprise": "tgram://${TOKEN}/1"}), origins({"apprise": "tgram://other/1"})
    assert one == parse_origin(one) != other
    assert "hunter2" not in one


def test_a_secret_in_a_host_can_be_masked():
    references = References(VALUES)
    (origin,) = origins_of(Check.model_validate({"http": "https://${TOKEN}.a.test"}), references)
    assert references.masker.mask(origin) == "https://***.a.test"


def test_a_typed_origin_is_normalised():
    typed = [" HTTPS://Bücher.test:443/ ", "tls://a.test", "dns://A.test.:53"]
    assert list(map(parse_origin, typed)) == ["https://xn--bcher-kva.test", "tls://a.test:443", "dns://a.test"]


@pytest.mark.parametrize(
    "text",
    ["", "a.test", "https://a.test/x", "https://u@a.test", "https://*.test", "tcp://a", "tls://a:0", UNKNOWN_ORIGIN],
)
def test_what_is_no_origin_is_refused(text):
    with pytest.raises(ValueError, match=r"expected|must"):
        parse_origin(text)
