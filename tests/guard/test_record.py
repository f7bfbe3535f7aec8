import json
from pathlib import Path

import pytest

from pitbird.errors import InputError
from pitbird.guard.record import Phase, Reading
from pitbird.guard.record_file import RecordFile, is_record, read_record
from tests.guard.timelines import header, probes

PATH = Path("record.ndjson")
READING = Reading(at=5.25, phase="watch", seconds=5, samples={"api": probes(5, 1, failure="état 500")})


@pytest.fixture
def file():
    file = RecordFile(PATH)
    file.append(header(), Phase(at=0, phase="watch"), READING)
    return file


def test_events_come_back_as_they_were_written_with_times_in_utc(file):
    assert read_record(PATH).events == (header(), Phase(at=0, phase="watch"), READING)
    assert json.loads(PATH.read_text().splitlines()[2])["at"] == "1970-01-01T00:00:05.250Z"


def test_a_kill_at_any_byte_of_a_line_loses_at_most_that_line(file):
    whole = PATH.read_bytes()
    for length in range(whole.rindex(b"\n", 0, -1), len(whole), 7):
        PATH.write_bytes(whole[:length])
        follower = RecordFile(PATH)
        follower.read()
        RecordFile(PATH).append(Phase(at=9, phase="deploy"))
        assert follower.read().events[-1] == read_record(PATH).events[-1] == Phase(at=9, phase="deploy")
        assert len(follower.read().events) in (3, 4)


def test_a_record_that_an_editor_saved_reads_the_same(file):
    events = read_record(PATH).events
    PATH.write_bytes(b"\xef\xbb\xbf" + PATH.read_bytes().replace(b"\n", b"\r\n\r\n").rstrip())
    assert (is_record(PATH), read_record(PATH).events) == (True, events)


def test_a_line_whose_accent_was_saved_in_another_encoding_is_not_lost(file):
    PATH.write_bytes(PATH.read_text().encode("cp1252"))
    assert read_record(PATH).events[-1].samples["api"].canary == READING.samples["api"].canary


def test_a_record_that_powershell_saved_as_utf_16_is_refused_with_the_cause(file):
    PATH.write_bytes(PATH.read_text().encode("utf-16"))
    with pytest.raises(InputError, match="ndjson: this is not a guard's record, which is UTF-8"):
        read_record(PATH)


def test_a_skimmed_record_ends_when_the_whole_one_does_even_in_a_torn_line(file):
    file.append(*(READING.model_copy(update={"at": at}) for at in range(10, 50, 5)))
    PATH.write_bytes(PATH.read_bytes()[:-20])
    events = RecordFile(PATH).skim().events
    assert events == (header(), Phase(at=0, phase="watch"), read_record(PATH).events[-1])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "1: this pitbird reads version 1"),
        ("pitbird.guard", "other", "1: this is not a guard's record"),
        ('"errors": 1', '"errors": 9', r"3: samples.api.canary: errors \(9\) is above requests"),
        ('"event": "phase"', '"event": "faze"', "2: unknown event 'faze'"),
    ],
)
def test_a_newer_or_damaged_record_is_refused_with_its_line(file, old, new, message):
    PATH.write_text(PATH.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        read_record(PATH)
