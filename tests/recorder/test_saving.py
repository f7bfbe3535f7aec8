import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pitbird.recorder.draft import draft_of
from pitbird.recorder.insertion import new_manifest
from pitbird.recorder.messages import Step
from pitbird.recorder.recording import Recording
from pitbird.recorder.saving import ids_in, save, words_in
from pitbird.recorder.secrets import Variables
from pitbird.references import References
from pitbird.schema.manifest import load_manifest
from tests.recorder.person import LOGIN_STEPS

FILE = Path("pitbird.yaml")
MONITOR = {"flow": {"url": "https://shop.example/", "steps": LOGIN_STEPS, "outcomes": [{"text": "Grüße"}]}}
HOME = "monitors:\n  home:   # ours\n    http: 'https://shop.example'\n"
MANIFESTS = {
    "the example": (Path(__file__).parents[2] / "examples/pitbird.yaml")
    .read_text()
    .replace("  login:", "  old:")
    .replace("login]", "old]"),
    "no last newline": HOME.rstrip(),
    "BOM, CRLF and accents": "\ufeff"
    + f"# Café 🐦\nname: zoë\n{HOME}\n# Rest\ndefaults: {{every: 5m}}\n".replace("\n", "\r\n"),
    "four spaces": "monitors:\n    home:\n        http: https://shop.example\ndefaults: {every: 5m}\n",
    "indented as a whole": "  monitors:\n    home: {http: https://shop.example}\n  name: shop\n",
    "document markers": f"---\n{HOME}...\n",
    "an empty section": "monitors:  # none yet\nname: shop\n",
    "empty braces": "monitors: {}  # none yet\nname: shop\n",
    "braces": "monitors: {home: {http: https://shop.example},}\n",
    "no section": "name: shop\n# The end",
    "only comments": "# To do\n",
    "nothing": "",
    "a block of text": "monitors:\n  home:\n    http: https://shop.example\n    name: |\n      a\n      # b\nname: c\n",
    "anchors": "x-base: &base {timeout: 3s}\nmonitors:\n  home:\n    <<: *base\n    http: https://shop.example\n",
}


def is_one_insertion(old, new):
    same = next((at for at, (one, other) in enumerate(zip(old, new, strict=False)) if one != other), len(old))
    return len(new) > len(old) and new.endswith(old[same:])


@pytest.mark.parametrize("name", MANIFESTS)
def test_a_manifest_keeps_every_byte_and_gains_the_monitor(name):
    FILE.write_bytes(old := MANIFESTS[name].encode())
    ids = ids_in(FILE)
    assert save(FILE, "login", MONITOR).path == FILE
    new = FILE.read_bytes()
    assert is_one_insertion(old, new)
    assert b"\r" not in old or new.count(b"\n") == new.count(b"\r\n")
    assert ids_in(FILE) == ids | {"login"}
    assert load_manifest(FILE).monitors["login"].flow.outcomes[0].text == "Grüße"
    assert list(Path().iterdir()) == [FILE]


def test_the_monitor_goes_before_the_comment_of_the_next_section():
    FILE.write_text(f"{HOME}\n# Slowly\ndefaults: {{every: 5m}}\n")
    save(FILE, "login", MONITOR)
    assert FILE.read_text().startswith(f"{HOME}\n  login:\n    flow:\n")
    assert FILE.read_text().endswith("- {text: Grüße}\n\n# Slowly\ndefaults: {every: 5m}\n")


@pytest.mark.parametrize(
    "old", [None, "{}", '{\n\t"monitors": {\n\t\t"home": {"http": "https://shop.example"}\n\t}\n}']
)
def test_a_json_manifest_stays_json(old):
    path = Path("pitbird.json")
    if old:
        path.write_text(old)
    assert save(path, "login", MONITOR).path == path
    assert json.loads(path.read_text())["monitors"]["login"] == MONITOR
    assert is_one_insertion(old or "", path.read_text())


@pytest.mark.parametrize(
    ("old", "why"),
    [
        (b"monitors: [\n", "not valid"),
        (b"monitors:\n  home: {htp: x}\n", "not valid"),
        (HOME.encode("utf-16"), "without changing"),
        (b"x-all: &all\n  home: {http: https://shop.example}\nmonitors: *all\n", "without changing"),
        (
            b"monitors:\n  home:\n    http: https://shop.example\n    name: |+\n      a\n\n\nname: b\n",
            "without changing",
        ),
        (HOME.replace("home", "login").encode(), "has a check 'login'"),
    ],
)
def test_a_manifest_that_cannot_be_extended_safely_is_left_alone(old, why):
    FILE.write_bytes(old)
    Path("pitbird.login.yaml").write_text("# An earlier recording")
    saved = save(FILE, "login", MONITOR)
    assert (saved.path, why in saved.refusal) == (Path("pitbird.login-2.yaml"), True)
    assert (FILE.read_bytes(), Path("pitbird.login.yaml").read_text()) == (old, "# An earlier recording")
    assert list(load_manifest(saved.path).monitors) == ["login"]


def test_a_link_stays_a_link_and_a_private_file_private():
    real = Path("real.yaml")
    real.write_text(HOME)
    real.chmod(0o600)
    FILE.symlink_to(real)
    save(FILE, "login", MONITOR)
    assert (FILE.is_symlink(), real.stat().st_mode & 0o777, ids_in(real)) == (True, 0o600, {"home", "login"})


def test_a_second_login_takes_neither_the_id_nor_the_password_of_the_first():
    FILE.write_text(new_manifest({"login": MONITOR}) + "variables: {LOGIN_2_PASSWORD: x}\n")
    recording = Recording("https://me:pa55@other.example/?token=t0k")
    recording.add(Step(action="fill", targets=[{"label": "Password"}], secret="password"))
    draft = draft_of(recording, ids=ids_in(FILE), names=words_in(FILE))
    assert (draft.id, draft.monitor["flow"]["steps"][0]["fill"]["value"]) == ("login-2", "${LOGIN_2_PASSWORD_2}")
    assert (
        draft.monitor["flow"]["url"] == "https://me:${LOGIN_2_URL_SECRET}@other.example/?token=${LOGIN_2_URL_SECRET_2}"
    )


@given(
    st.text(st.characters(codec="utf-8"))
    | st.text("a1 :#,{}[]$'\"\\/&*!%@-?.~\n\t\x85\xa0²")
    | st.sampled_from(["no", "null", "1e3"])
)
def test_any_typed_text_reads_back_as_it_was_typed(text):
    steps = [{"fill": {"label": "Note", "value": Variables("a", ()).text(text)}}]
    FILE.write_text(new_manifest({"a": {"flow": MONITOR["flow"] | {"steps": steps}}}))
    assert References().fill(load_manifest(FILE).monitors["a"].flow).steps[0].fill.value == text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["http://127.0.0.1", "-f", "missing/pitbird.yaml"], "Cannot write missing/pitbird.yaml"),
        (["http://127.0.0.1", "-f", "pitbird.yaml/inner.yaml"], "Cannot write"),
        (["http://127.0.0.1", "-f", "x" * 300], "Cannot write"),
        (["http://127.0.0.1", "-f", "."], "is a directory"),
        (["http://127.0.0.1", "--id", "home"], "has a check 'home' already"),
        (["http://127.0.0.1", "--id", "my login"], "--id takes"),
        (["ftp://127.0.0.1"], "http://"),
    ],
)
def test_a_mistake_is_refused_before_a_browser_is_looked_for(pitbird, arguments, message):
    FILE.write_text(HOME)
    finished = pitbird("record", *arguments, env={"PITBIRD_BROWSER": "/nowhere"})
    assert (finished.code, message in finished.err, FILE.read_text()) == (2, True, HOME)


def test_without_a_browser_it_cannot_tell_and_leaves_no_file(pitbird):
    finished = pitbird("record", "http://127.0.0.1", "--json", env={"PITBIRD_BROWSER": "/nowhere"})
    assert (finished.code, finished.json["error"]["code"], FILE.exists()) == (3, "no_browser", False)
    assert "Install Chromium" in finished.json["error"]["message"]


def test_an_id_in_an_included_file_is_taken():
    FILE.write_text(f"include: more.yaml\n{HOME}")
    Path("more.yaml").write_text("tests:\n  login: {ping: shop.example}\n")
    assert ids_in(FILE) == {"home", "login"}
    assert save(FILE, "login", MONITOR).refusal == "it has a check 'login' by now"
