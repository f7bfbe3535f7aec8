"""Tags and file variables in a manifest, with no server."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pitbird.errors import InputError
from pitbird.schema.manifest import load_manifest
from pitbird.schema.selection import prepare_all, select
from pitbird.schema.tags import tag_id
from pitbird.schema.variables import local_references


def loaded(text):
    Path("pitbird.yaml").write_text(text)
    return load_manifest(Path("pitbird.yaml"))


@given(st.text())
def test_a_tags_id_is_its_own_id(text):
    assert tag_id(tag_id(text)) == tag_id(text)


def test_a_tag_selects_in_any_spelling():
    manifest = loaded("monitors: {a: {http: 'https://a.example', tags: Café  Front}, b: {http: 'https://b.example'}}")
    assert list(select(manifest, tags=["CAFE\u0301 front"])) == ["a"]


def test_a_tag_has_one_entry():
    with pytest.raises(InputError, match="'web' and 'Web' are the same tag"):
        loaded("tags: {web: {color: '#fff'}, Web: {}}")


def test_a_file_variable_is_read_beside_the_manifest_as_final_text_and_may_be_missing_while_unused(tmp_path):
    manifest = loaded(
        "variables: {BODY: {file: body.txt}}\nmonitors: {a: {http: {url: 'https://a.example', body: '${BODY}'}}}"
    )
    folder = tmp_path / "beside"
    folder.mkdir()
    references = local_references(manifest.variables, folder)
    with pytest.raises(InputError, match=r"there is no file .*body\.txt"):
        prepare_all(manifest, manifest.monitors, references)
    (folder / "body.txt").write_text("é ${HOME}", encoding="utf-8-sig")
    assert local_references(manifest.variables, folder).values["BODY"] == "é ${HOME}"
