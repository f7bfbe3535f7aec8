"""Seeded properties of what we parse ourselves."""

import json
import random
from base64 import b32encode
from contextlib import suppress
from pathlib import Path

import pytest
import yaml

from pitbird.checks.flow.totp import parse_seed
from pitbird.checks.script.validation import validate_script
from pitbird.drift.baselines import FILE_NAME, load_baselines, save_baselines
from pitbird.errors import InputError
from pitbird.recorder.spelling import yaml_lines
from pitbird.repair.locators import around, locators_in
from tests.drift.test_carrying import login

ODD = "\"'{}[]:,#&=%?/\\- \t\r\n\0é\u200b\u2028\ufeff😀09aZ"
SCRIPT = 'def test_é(page):\n    go = page.get_by_role("button", name="Gö")\n    go.click()\n    assert page.url\n'


def mutations(text, count=500):
    chance = random.Random(1)
    for _ in range(count):
        at = chance.randrange(len(text))
        yield text[:at] + "".join(chance.choices(ODD, k=chance.randrange(3))) + text[at + chance.randrange(4) :]


def test_any_key_is_read_back_whatever_stands_between_its_letters():
    chance = random.Random(1)
    for _ in range(200):
        key = b32encode(chance.randbytes(chance.randint(5, 64))).decode().rstrip("=")
        gaps = ["", "", " ", "-", "\r\n", "\u00a0", "\u2011", "\u200b", "\u200e", "\ufeff"]
        pasted = "".join(chance.choice([letter, letter.lower()]) + chance.choice(gaps) for letter in key)
        assert parse_seed(pasted).key == key


@pytest.mark.filterwarnings("error")
def test_a_damaged_uri_gives_codes_or_a_message_without_its_secret():
    for text in mutations("otpauth://totp/Shop:ada?secret=JBSWY3DPEHPK3PXP&digits=8&period=60&algorithm=SHA256"):
        try:
            assert parse_seed(text).code(1).isdigit()
        except ValueError as refusal:
            assert "otpauth" in str(refusal) and "PEHP" not in str(refusal), text


def test_a_damaged_baselines_file_is_read_or_refused():
    save_baselines(Path(), {"it": login("wiki").trace})
    for text in mutations(json.dumps(json.loads(Path(FILE_NAME).read_text()))):
        Path(FILE_NAME).write_text(text)
        with suppress(InputError):
            assert len(load_baselines(Path())) == 1


def test_a_damaged_script_is_refused_or_its_locators_are_found_where_they_stand():
    for source in mutations(SCRIPT):
        with suppress(InputError):
            validate_script(source)
            locators = locators_in(source)
            assert all(one.text.startswith("get_by_role") and one.text.endswith(")") for one in locators), source
            texts = [*(one.text.encode() for one in locators), b""]
            assert b"".join(map(bytes.__add__, around(source, locators), texts)).decode() == source


def test_what_the_recorder_spells_is_read_back():
    for text in (*mutations("Sign in: now", 300), *mutations("https://shop.example/a?b=c#d", 300)):
        flow = {"url": text, "steps": [{"goto": text}, {"click": {"text": text}}]}
        assert yaml.load("\n".join(yaml_lines(flow)), yaml.CBaseLoader) == flow
