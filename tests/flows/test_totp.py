import subprocess
import sys
import time
from base64 import b32encode

import pytest

from pitbird.checks.flow import hands
from pitbird.checks.flow.codes import claim_code, fresh_code
from pitbird.checks.flow.totp import parse_seed
from tests.flows.rig import CODE_PAGE, DASHBOARD, SEES_DASHBOARD, click, posted

KEY = b32encode(b"12345678901234567890").decode()


@pytest.mark.parametrize(
    "pasted",
    [
        KEY,
        f" {KEY.lower()}\n",
        "gezd gnbv gy3t qojq-GEZD\u00a0GNBV GY3T QOJQ==",
        f"otpauth://totp/Shop:ada?secret={KEY}&issuer=Shop",
    ],
)
def test_a_seed_is_read_as_people_paste_it(pasted):
    assert parse_seed(pasted).code(1) == "287082"  # RFC 4226, appendix D


def test_a_uri_brings_its_own_digits_and_algorithm():
    key = b32encode(b"12345678901234567890123456789012").decode()
    assert parse_seed(f"otpauth://totp/a?secret={key}&digits=8&algorithm=SHA256").code(1) == "46119246"  # RFC 6238


@pytest.mark.parametrize(
    "pasted", ["123456", "", f"otpauth://hotp/a?secret={KEY}", f"otpauth://totp/a?secret={KEY}&period=0"]
)
def test_what_is_no_seed_is_refused_without_being_repeated(pasted):
    with pytest.raises(ValueError) as refusal:
        parse_seed(pasted)
    assert KEY not in str(refusal.value)


def test_a_code_is_given_once_and_never_just_before_it_expires():
    seed = parse_seed(KEY)
    assert claim_code(seed, now=58) is None
    assert claim_code(seed, now=60) == seed.code(2)
    assert claim_code(parse_seed(KEY.lower()), now=61) is None
    assert claim_code(seed, now=90) == seed.code(3)
    assert claim_code(seed, now=65) is None, "the clock has stepped back"


def test_of_several_processes_only_one_gets_the_code():
    program = f"from pitbird.checks.flow import codes, totp; print(codes.claim_code(totp.parse_seed('{KEY}'), 31))"
    processes = [subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE, text=True) for _ in range(3)]
    assert sorted(process.communicate()[0].strip() for process in processes) == ["287082", "None", "None"]


def test_a_code_is_spread_over_a_row_of_boxes(flows, site):
    boxes = "".join(f'<input maxlength=1 aria-label="Digit {number}">' for number in range(1, 7))
    script = """oninput = () => { if ([...document.forms[0].elements].every((box) => /^\\d$/.test(box.value)))
        document.body.innerHTML = '<h1>Dashboard</h1>' }"""
    url = site.serve("/", f"<form>{boxes}</form><script>{script}</script>")
    flows.passes({"url": url, "steps": [{"totp": {"label": "Digit 1", "secret": KEY}}], "outcomes": [SEES_DASHBOARD]})


def test_flows_that_share_a_seed_wait_for_fresh_codes_off_the_clock(flows, site, monkeypatch):
    codes, waits, uri = [], [], f"otpauth://totp/a?secret={KEY}&period=2"

    async def timed(seed, folder):
        began = time.monotonic()
        claim_code(seed, time.time())  # As another flow would.
        code = await fresh_code(seed, folder)
        waits.append(time.monotonic() - began)
        return code

    monkeypatch.setattr(hands, "fresh_code", timed)
    site.route("/code", lambda request: (codes.append(posted(request)["code"]), request.reply(DASHBOARD)))
    steps = [{"totp": {"label": "Code", "secret": "${SEED}"}}, click("Verify")]
    flow = {"url": site.serve("/", CODE_PAGE), "steps": steps, "outcomes": [SEES_DASHBOARD]}
    began = time.time()
    results = flows.run_together(dict.fromkeys("ab", flow), variables={"SEED": uri})
    ended = time.time()
    assert [result.reason for result in results] == ["ok"] * 2
    assert max(result.duration for result in results) + min(waits) < ended - began
    assert len(set(codes)) == 2
    assert set(codes) <= {parse_seed(uri).code(counter) for counter in range(int(began // 2), int(ended // 2) + 1)}
