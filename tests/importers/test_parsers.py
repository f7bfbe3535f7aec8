"""Whatever the source holds, our own parsers give a valid value or a refusal."""

import json
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pitbird.assertions.expect import Expect
from pitbird.assertions.matchers import TEXT
from pitbird.assertions.paths import select
from pitbird.errors import InputError
from pitbird.importers.account import Item, UnsupportedError
from pitbird.importers.blackbox.durations import seconds_in
from pitbird.importers.blackbox.relabelling import relabelled
from pitbird.importers.documents import documents_in, text_of
from pitbird.importers.kuma import json_queries, keywords


def joined(*scraps, most=7):
    return st.lists(st.sampled_from(scraps), max_size=most).map("".join)


QUERIES = joined("a", ".é", ".`b c`", "[0]", "[-1]", "[b=1]", '[b!="]"]', "$count(", "$exists(", " and ", *"$.)[=>1'")
ITEM = Item("monitors", "it", "it")
NAMES = st.text("ab -é\"\\$.'", min_size=1, max_size=3)


@given(QUERIES, st.sampled_from(["==", "!=", "<", "contains"]), st.sampled_from(["true", "1", "x", "", "1e999"]))
def test_a_json_query_is_valid_or_unsupported(query, operator, expected):
    with suppress(UnsupportedError):
        Expect.model_validate(json_queries.expectation(ITEM, query, operator, expected))


@given(st.lists(st.tuples(NAMES, st.integers(0, 2)), min_size=1, max_size=4))
def test_a_query_finds_its_value_through_any_lists_on_the_way(steps):
    document = "found"
    for name, lists in reversed(steps):
        document = {name: document}
        for _ in range(lists):
            document = [7, document]
    query = ".".join(f"`{name}`" for name, _ in steps)
    (path,) = json_queries.expectation(ITEM, query, "==", "found")["json"]
    assert select(path, document) == ["found"]


@given(
    st.dictionaries(st.text("aé.(", min_size=1, max_size=2), st.integers() | st.text("b/ü*", max_size=3), min_size=1)
)
def test_a_keyword_from_compact_json_is_found_in_any_spelling_of_it(document):
    keyword = json.dumps(document, separators=(",", ":"), ensure_ascii=False)
    body = Expect.model_validate(keywords.expectation(ITEM, keyword, False)).body
    assert not any(TEXT.first_unmet(body, json.dumps(document, indent=indent)) for indent in (None, 2))


@given(st.integers(0, 99), st.integers(0, 999), joined(*"1.0smhd -", "ms"))
def test_a_duration_is_the_sum_of_its_parts_or_unsupported(minutes, milliseconds, odd):
    assert seconds_in(f"{minutes}m{milliseconds}ms") == pytest.approx(minutes * 60 + milliseconds / 1000)
    with suppress(UnsupportedError):
        assert seconds_in(odd) >= 0


@given(st.text("ab$1{}\n", min_size=1), st.text("-/", max_size=2))
def test_a_replacement_takes_a_label_as_it_is(value, between):
    rule = {"source_labels": ["a"], "target_label": "b", "replacement": between.join(["$$", "${1}", "$9"])}
    assert relabelled({"a": value}, [rule])["b"] == between.join(["$", value, ""])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_documents_are_split_as_windows_saves_them_and_a_mistake_has_the_files_line(encoding):
    (file := Path("all.yaml")).write_text("a: é\r\n---\r\nb: x\r\n---\r\nc: 1\r\nc: 2\r\n", encoding=encoding)
    documents = documents_in(file, text_of(file))
    assert [next(documents), next(documents)] == [{"a": "é"}, {"b": "x"}]
    with pytest.raises(InputError, match=r"all\.yaml:6:"):
        next(documents)
