import subprocess
import sys

import pytest

from pitbird.errors import InputError
from tests.flows.rig import PASSWORD, USER, click
from tests.support.checking import prepared, write_manifest

SHARED = """
variables: {SHOP_USER: ada, SECRET: hunter2-hunter2}
shared_steps:
  consent:
    - optional: [{click: {text: Accept}}]
  okta:
    - use: consent
    - fill: {label: Email, value: "${USER}"}
    - fill: {label: Password, value: "${SECRET}"}
monitors:
  shop:
    flow:
      url: https://shop.test
      outcomes: {text: Hello}
      steps:
        - STEP
"""


def plan_with(step, manifest=SHARED):
    (check,), _ = prepared(manifest.replace("STEP", step))
    return check.spec


def test_shared_steps_are_put_in_place_with_their_parameters_and_stay_secret():
    consent, email, password = plan_with('{use: okta, with: {USER: "${SHOP_USER}@shop.test"}}').steps
    assert consent.group[0].number == (1, 1)
    assert (email.value, email.secret_names) == ("ada@shop.test", ("SHOP_USER",))
    assert password.secret_names == ("SECRET",)


def test_shared_steps_sign_in(flows, shop):
    shared = [{"fill": {"label": label, "value": f"${{{label}}}"}} for label in ("Email", "Password")]
    steps = [{"use": "idp", "with": {"Email": USER, "Password": "${LOGIN_PASSWORD}"}}, click("Sign In")]
    flows.passes(shop.flow(steps), shared_steps={"idp": shared})
    assert shop.attempts == [{"email": USER, "password": PASSWORD}]


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ("use: otka", r"yaml:16: .*there is no 'otka' under shared_steps; did you mean 'okta'"),
        ("{use: okta, with: {USR: a}}", r"have no \$\{USR\}"),
        ("optional: [{goto: /a}]", "yaml:16: .*must start with a step that names an element"),
        ("click: {name: Go}", "name goes with role"),
        ("click: {role: buton}", "expected an ARIA role"),
        ("click: {text: a, css: b}", "needs exactly one of"),
        ("clik: {text: a}", "did you mean 'click'"),
        ("press: Return", "expected a key"),
        ("goto: 'file:///etc/hosts'", "expected a URL"),
        ("totp: {label: Code, secret: '${SHOP_USER}'}", "expected a TOTP seed"),
        ("fill: {label: A, value: '${UNSET}'}", "not set"),
    ],
)
def test_a_mistake_is_named_before_anything_runs(step, message):
    with pytest.raises(InputError, match=message):
        plan_with(step)


def test_shared_steps_that_use_each_other_are_refused_with_the_line():
    with pytest.raises(InputError, match=r"yaml:[57]: shared_steps.*goes in a circle"):
        plan_with("use: okta", SHARED.replace("{click: {text: Accept}}", "{use: okta}"))


def test_shared_steps_that_multiply_are_refused_at_once():
    levels = "".join(f"  s{n}: [{', '.join([f'{{use: s{n + 1}}}'] * 20)}]\n" for n in range(8))
    with pytest.raises(InputError, match="more than 200 steps"):
        plan_with("use: s0", SHARED.replace("  consent:\n", f"{levels}  s8: [{{press: Tab}}]\n  consent:\n"))


def test_a_definition_is_its_steps_and_not_what_they_type():
    one, same, other = (
        plan_with(f"fill: {{label: {label}, value: {value}}}").definition for label, value in ("Aa", "Ab", "Ba")
    )
    assert one == same != other


def test_a_manifest_without_flows_loads_nothing_that_runs_them(site):
    write_manifest({"monitors": {"home": {"http": site.serve("/")}}})
    command = [sys.executable, "-X", "importtime", "-m", "pitbird", "check"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "pitbird.checks.engine" in imports
    for module in ("playwright", "filelock", "pitbird.drift.trace"):
        assert module not in imports
