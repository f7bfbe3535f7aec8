from pathlib import Path

import pytest

from pitbird.drift.baselines import FILE_NAME, load_baselines, save_baselines
from pitbird.drift.trace import Trace, Visit, digest
from pitbird.errors import InputError

TRACE = Trace(
    definition=digest(""), passed=True, hosts=["shop.test"], visits=[Visit(number=(), documents=1)], waited_ms=1
)
HERE, FILE = Path(), Path(FILE_NAME)


def test_saving_counts_versions_and_keeps_the_other_flows():
    save_baselines(HERE, {"b": TRACE, "a": TRACE})
    save_baselines(HERE, {"b": TRACE})
    assert [(name, one.version, one.trace) for name, one in load_baselines(HERE).items()] == [
        ("a", 1, TRACE),
        ("b", 2, TRACE),
    ]


def test_a_file_that_windows_has_saved_reads_the_same():
    saved = save_baselines(HERE, {"größe": TRACE})
    FILE.write_bytes(FILE.read_text().replace("\n", "\r\n").encode("utf-8-sig"))
    assert load_baselines(HERE) == saved


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{"version": 2, "other": 1}', "newer pitbird"),
        (b"{\n<<<<<<< HEAD\n", "line 2: an unresolved merge conflict"),
        (b"", "not valid JSON"),
        (b"[]", "damaged"),
        (b'{"version": 1, "flows": {"a": {}}}', "flows.a.version"),
        (b"\xff\xff\xff", "UTF-8"),
        (b"[" * 100_000, "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_is_refused_and_left_alone(content, cause):
    FILE.write_bytes(content)
    with pytest.raises(InputError, match=cause):
        save_baselines(HERE, {"a": TRACE})
    assert FILE.read_bytes() == content
