from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pitbird.importers import saving
from pitbird.importers.account import UnsupportedError
from pitbird.importers.draft import Draft
from pitbird.importers.finishing import finish
from pitbird.projects.changes import Change, validate
from pitbird.schema.bundling import bundle
from pitbird.schema.manifest import load_manifest
from pitbird.schema.variables import local_references
from pitbird.statuspages.kind import STATUS_PAGE

OUTPUT = Path("pitbird.yaml")


def add(draft, section, source, **entry):
    item = draft.item(section, source)
    draft.define(item, lambda _: entry)
    return item


def saved(draft):
    imported = finish(draft, "moved")
    saving.write(saving.files_of(imported, OUTPUT))
    bundle(OUTPUT)
    return imported


def with_password(password):
    draft = Draft()
    add(
        draft, "monitors", "Shop", http={"url": "https://shop.example", "auth": {"username": "a", "password": password}}
    )
    return draft


def test_ids_are_readable_and_a_later_twin_renames_none_before_it():
    draft = Draft()
    names = ["Café – EU", "cafe eu", "https://shop.example/health", "Магазин", "🙂", "🙃"]
    ids = [draft.item("monitors", name, str(number)).id for number, name in enumerate(names)]
    assert ids == ["cafe-eu", "cafe-eu-1", "shop-example-health", "магазин", "unnamed", "unnamed-5"]


def test_an_odd_entry_stops_no_other_and_what_linked_to_it_says_so():
    def refuse(_):
        raise UnsupportedError("pitbird has no such channel; use a webhook")

    draft = Draft()
    draft.define(draft.item("notifications", "Pager"), refuse)
    draft.define(draft.item("monitors", "Odd"), lambda _: {}["url"])
    add(draft, "monitors", "Invalid", http="ftp://user:hunter22@shop.example")
    add(draft, "monitors", "Home", http="https://shop.example", notify=["pager"], depends_on=["odd"])
    add(draft, "maintenance", "Nightly", cron="0 2 * * *", duration="1h", monitors=["odd"])
    rows = [item.to_json() for item in saved(draft).items]
    assert [row["outcome"] for row in rows] == ["unsupported", "unsupported", "unsupported", "changed", "unsupported"]
    assert "does not notify 'Pager'" in rows[3]["note"] and "does not depend on 'Odd'" in rows[3]["note"]
    assert "hunter22" not in str(rows)
    assert list(load_manifest(OUTPUT).monitors) == ["home"]


def test_the_sources_text_is_never_a_reference_and_shared_values_stand_once():
    draft = Draft()
    for name in ("A ${HOME}", "B"):
        url = f"http://10.0.0.7/{draft.secrets.from_environment('WHERE')}"
        add(draft, "monitors", name, name=name, http={"url": url, "body": "${HOME}"}, every="30s", notify=[])
    imported = saved(draft)
    assert imported.manifest["defaults"] == {"every": "30s"}
    assert imported.manifest["monitors"]["b"] == {
        "name": "B",
        "http": {"url": "http://10.0.0.7/${WHERE}", "body": "$${HOME}"},
    }
    assert (imported.unset, imported.allow_private) == (["WHERE"], ["10.0.0.7/32"])


def test_a_status_page_is_cut_to_what_a_server_takes():
    draft, ids = Draft(), [f"m{number}" for number in range(1200)]
    components = {"x" * 300 + key: ids[number : number + 2] for number, key in enumerate(ids) if number % 2 == 0}
    page = add(draft, "status_pages", "All", name="n" * 300, description="d" * 2000, components=components)
    fitted = finish(draft, "moved").manifest["status_pages"]["all"]
    validate([Change(STATUS_PAGE, "all", fitted)])
    assert [key for shown in fitted["components"].values() for key in shown] == ids[:1000]
    assert len(fitted["components"]) == 100 and len(page.notes) == 4


def test_a_stray_brace_in_a_name_or_tag_does_not_spoil_the_manifest():
    draft = Draft()
    add(draft, "monitors", "Odd", name="a ${b", tags=["${c:-d}"], http="https://shop.example")
    assert saved(draft).items[0].outcome == "exact"


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=1).filter(str.strip))
def test_any_secret_comes_back_from_the_env_file_as_it_was(tmp_path_factory, password):
    output = tmp_path_factory.mktemp("import") / OUTPUT
    saving.write(saving.files_of(finish(with_password(password), "moved"), output))
    manifest = load_manifest(output)
    assert manifest.monitors["shop"].http.auth.password == "${SHOP_PASSWORD}"
    assert local_references(manifest.variables, output.parent).values["SHOP_PASSWORD"] == password
    assert (output.parent / ".env").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("before", "loss"),
    [
        ("# mine\nOTHER=1", "add to .env"),
        ("# mine\nSHOP_PASSWORD=old\nOTHER=1\n", "replace SHOP_PASSWORD in .env"),
        ("# mine\nOTHER=1\nSHOP_PASSWORD='new'\n", None),
    ],
)
def test_an_env_file_that_is_there_keeps_its_other_lines(before, loss):
    Path(".env").write_text(before)
    env, manifest = saving.files_of(finish(with_password("new"), "moved"), OUTPUT)
    assert (env.loss, env.text, manifest.loss) == (loss, "# mine\nOTHER=1\nSHOP_PASSWORD='new'\n", None)
