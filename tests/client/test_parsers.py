"""The parsers of an event stream and of `--set`."""

import json
from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st

from pitbird.cli.remote.definitions import definition_from
from pitbird.client.streams import EventReader
from pitbird.errors import InputError


@given(st.lists(st.text("a:é\n \u2028")), st.sampled_from(["\n", "\r\n", "\r"]), st.integers(1, 9))
def test_events_come_back_wherever_the_chunks_end(texts, end, size):
    lines = (
        f"id: {n}{end}data: {json.dumps(text, ensure_ascii=False)}{end}{end}: hi{end}" for n, text in enumerate(texts)
    )
    sent = "".join(lines).encode()
    events = EventReader(None).read(sent[start : start + size] for start in range(0, len(sent), size))
    assert [(int(event.id), event.data) for event in events] == list(enumerate(texts))


SCRAPS = st.sampled_from(["expect", ".json", "http", ".$.a", ".lax $", "null", "1.10", *'.[]{}",: *&'])
PARTS = st.lists(SCRAPS, max_size=5).map("".join)


@given(st.lists(st.builds("{}={}".format, PARTS, PARTS), min_size=1, max_size=3))
def test_settings_give_a_definition_that_can_be_sent_or_a_refusal(settings):
    with suppress(InputError):
        definition = definition_from({"payloads": (), "file": None, "settings": settings}, (), (), is_patch=True)
        assert json.loads(json.dumps(definition)).keys() == definition.keys()
