from pathlib import Path

import pytest

from pitbird.errors import InputError
from pitbird.fields import Model
from pitbird.references import References, names_in
from pitbird.rollback.settings import Rollback
from pitbird.schema.document import Document
from pitbird.schema.validation import validate


class Guard(Model):
    rollback: Rollback


def load(text):
    Path("guard.yaml").write_text(f"rollback: {text}\n")
    return validate(Document(Path("guard.yaml")), Guard).rollback


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("auto", "auto"),
        ("freeze", "freeze"),
        ("fly", "fly"),
        ("{auto: true, timeout: 10m}", "auto"),
        ("./undo.sh --now", "command"),
        ("{command: ./undo.sh, live: cat RELEASE}", "command"),
        ("{kubernetes: {deployment: shop, namespace: prod}}", "kubernetes"),
        ("{webhook: {url: 'https://ci.example/undo', headers: {X-Team: shop}, secret: '${KEY}'}}", "webhook"),
    ],
)
def test_each_way_to_roll_back_is_read_and_survives_being_stored(text, kind):
    settings = load(text)
    assert settings.kind == kind
    assert Rollback.model_validate(settings.model_dump(mode="json")) == settings


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("atuo", "did you mean 'auto'"),
        ("false", "expected auto, freeze"),
        ("railway", "never runs a railway"),
        ("''", "expected a shell command"),
        ("{timeout: 1m}", "needs exactly one of"),
        ("{auto: true, command: x}", "got command and auto"),
        ("{freeze: false}", "should be True"),
        ("{kubernetes: {deploymnt: shop}}", "did you mean 'deployment'"),
        ("{helm: {release: --dry-run}}", "must start with a letter or digit"),
        ("{fly: {}, live: cat RELEASE}", "`live` does not go with fly"),
        ("{webhook: {url: 'file:///x'}}", "starts with http:// or https://"),
    ],
)
def test_a_mistake_is_refused_before_it_is_needed(text, message):
    with pytest.raises(InputError, match=message):
        load(text)


def test_an_id_from_a_reference_is_checked_once_it_is_filled_in():
    settings = load("{fly: {app: '${APP}'}}")
    assert References({"APP": "shop"}).fill(settings).fly.app == "shop"
    with pytest.raises(InputError, match="must start with"):
        References({"APP": "--help"}).fill(settings)


def test_a_commands_variables_are_left_to_the_shell_while_others_are_filled_in():
    settings = load("{webhook: {url: '${URL}'}, live: 'cat ${FILE}'}")
    assert names_in(settings) == {"URL"}
    assert References({"URL": "https://ci.example"}).fill(settings).live.text == "cat ${FILE}"


def test_every_field_is_described_in_the_schema():
    schema = Rollback.model_json_schema()
    fields = [field for model in (schema, *schema["$defs"].values()) for field in model["properties"].values()]
    assert all(field.get("description") for field in fields)
