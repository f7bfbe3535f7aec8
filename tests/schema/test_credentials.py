from random import Random

import pytest

from pitbird.checks.http import call_for
from pitbird.errors import InputError
from pitbird.references import References
from pitbird.schema.credentials import credentials_in, replaced
from pitbird.schema.plain import plain
from tests.schema.entries import KEY, KINDS, PEM, VALUES, valid_entries

URL = "https://a.test"


def sealed(data):
    found = credentials_in(data)
    references = {place: f"${{{place.label}}}" for place, _ in found}
    return replaced(data, references), {place.label: value for place, value in found}


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ({"slack": f"{URL}/T0"}, {"URL": f"{URL}/T0"}),
        ({"webhook": {"url": "${HOOK}", "secret": "a$${b}", "headers": {"X-A": "h"}}}, {"SECRET": "a${b}", "X_A": "h"}),
        ({"pagerduty": {"routing_key": "k"}}, {"ROUTING_KEY": "k"}),
        ({"email": {"username": "u", "password": "p"}}, {"PASSWORD": "p"}),
        (
            {"http": {"url": URL, "auth": {"bearer": "t"}, "proxy": "u:p@p.test"}},
            {"BEARER": "t", "PROXY_PASSWORD": "p"},
        ),
        (
            {"http": {"url": URL, "headers": {"Authorization": "Bearer t", "Cookie": "a=${B}", "Accept": "x"}}},
            {"AUTHORIZATION": "t"},
        ),
        ({"http": {"url": URL, "client_cert": {"cert": PEM, "key": KEY}}}, {"CLIENT_KEY": KEY}),
        ({"http": {"url": URL, "client_cert": {"cert": PEM + KEY}}}, {"CLIENT_CERT": PEM + KEY}),
        ({"http": {"url": URL, "body": "user=a&password=p+w"}}, {"BODY_PASSWORD": "p+w"}),
        (
            {
                "steps": [
                    {"http": URL},
                    {"http": {"url": URL, "json": {"a": {"token": "1"}, "token": "2", "user": "u"}}},
                ]
            },
            {"STEP_2_JSON_TOKEN": "1", "STEP_2_JSON_TOKEN_2": "2"},
        ),
        (
            [
                {"fill": {"label": "Email", "value": "a"}},
                {"fill": {"css": "#password", "value": "p"}},
                {"optional": [{"totp": {"label": "Code", "secret": "JBSWY3DP"}}]},
                {"use": "sign-in", "with": {"USER": "u", "PASSWORD": "q"}},
            ],
            {"STEP_2_PASSWORD": "p", "STEP_3_1_TOTP": "JBSWY3DP", "STEP_4_PASSWORD": "q"},
        ),
    ],
)
def test_a_literal_credential_is_found_and_labelled(data, expected):
    stored, values = sealed(data)
    assert values == expected
    assert credentials_in(stored) == []


def test_only_the_secret_parts_of_a_checks_url_are_replaced():
    data = {"http": "https://ana:p%40ss@a.test/?page=1&token=a%2Fb&key=a+b"}
    assert sealed(data) == (
        {"http": "https://ana:${URL_PASSWORD}@a.test/?page=1&token=${URL_TOKEN}&${URL_KEY}"},
        {"URL_PASSWORD": "p@ss", "URL_TOKEN": "a/b", "URL_KEY": "key=a+b"},
    )
    assert "p%40ss" in data["http"]


def sent(model, values):
    """What goes on the wire, or else the definition with its references filled in."""
    references = References(VALUES | values)
    try:
        if requests := [step.http for step in getattr(model, "steps", None) or [model] if getattr(step, "http", None)]:
            calls = (call_for(http, references, keep_body=False) for http in requests)
            return [
                (url, request.proxy and request.proxy.credentials, request._replace(body_is_secret=False, proxy=None))
                for url, request in calls
            ]
        return plain(references.fill(model))
    except InputError as error:
        return error.code


@pytest.mark.parametrize("kind", ["http", "steps", "flow", "webhook", "slack", "pagerduty", "email", "apprise"])
def test_a_sealed_entry_sends_the_same_and_holds_no_credential(kind):
    count = 0
    for model in valid_entries(kind, Random(3)):
        stored, values = sealed(plain(model))
        assert sent(KINDS[kind][0].model_validate(stored), values) == sent(model, {})
        assert credentials_in(stored) == []
        count += len(values)
    assert count > 20
