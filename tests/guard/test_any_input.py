"""Whatever one value of a file is, the result is a verdict or an InputError."""

import json
from contextlib import suppress
from copy import deepcopy
from pathlib import Path

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pitbird.analysis.loading import load_description
from pitbird.analysis.quantities import parse_quantity
from pitbird.analysis.records import describe
from pitbird.analysis.rendering import as_markdown
from pitbird.analysis.report import analyze
from pitbird.analysis.times import parse_moment
from pitbird.errors import InputError
from pitbird.guard.hindsight import rejudge
from pitbird.guard.judge import Policy
from pitbird.guard.record import Acted, Acting, Crossed, Decided, spell_time
from pitbird.guard.record_file import line_of, read_record
from pitbird.guard.replay import read_watches
from tests.guard.timelines import Timeline, probes

PATH = Path("file")
ODD = st.sampled_from(
    [None, True, 0, -1, 0.5, 1e-9, 10**14, 1e300, "", " ", "é", "5%", "14:42", "2026-03-01T14:42:00Z", [], [1], {}]
)
COUNTS = {"requests": 50, "errors": 1, "latency_sum_s": 5, "latency_buckets": {"0.1": 45, "+Inf": 50}}
WATCH = {"id": "w1", "step_s": 5, "history": COUNTS, "canary": [COUNTS, None], "control": [None, COUNTS]}
DESCRIPTION = yaml.safe_load((Path(__file__).parents[2] / "examples/late-rollback.yaml").read_text())
ROLLED_BACK = (
    Timeline(channels=["oncall"])
    .read(10, probes(5, 5))
    .add(Crossed, feed="api", signal="error_rate", error_rate=1)
    .add(Decided, decision="rollback", reason="all failed")
    .add(Acting, to="v1")
    .add(Acted, ok=True, detail="The rollback succeeded")
)


def judge_watches():
    return [watch.judge(Policy()) for watch in read_watches(PATH)]


def judge_record():
    record = read_record(PATH)
    return rejudge(record, record.header.policy), as_markdown(analyze(describe(record)))


def judge_description():
    return as_markdown(analyze(load_description(PATH)))


def places(value):
    for key, item in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield value, key
        yield from places(item)


@pytest.mark.parametrize(
    ("lines", "judge"),
    [
        ([WATCH], judge_watches),
        ([json.loads(line_of(event)) for event in ROLLED_BACK.events], judge_record),
        ([DESCRIPTION], judge_description),
    ],
)
@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(data=st.data())
def test_one_odd_value_gives_a_result_or_a_message(lines, judge, data):
    lines = deepcopy(lines)
    found = list(places(lines))
    holder, key = found[data.draw(st.integers(0, len(found) - 1))]
    holder[key] = data.draw(ODD)
    PATH.write_text("\n".join(map(json.dumps, lines)))
    with suppress(InputError):
        assert judge()


@given(st.text("0123456789:.-+TZ %mse", max_size=24), st.sampled_from([parse_moment, parse_quantity]))
def test_any_text_is_a_time_or_a_value_or_is_refused_with_an_example(text, parse):
    try:
        parse(text)
    except ValueError as error:
        assert "such as" in str(error)


@given(st.integers(0, 4 * 10**12))
def test_a_records_time_is_read_back_by_the_analysis(milliseconds):
    assert parse_moment(spell_time(milliseconds / 1000)).seconds == pytest.approx(milliseconds / 1000, abs=0.001)
