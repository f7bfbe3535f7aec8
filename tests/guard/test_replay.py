import json
from pathlib import Path

import pytest

from pitbird.errors import InputError
from pitbird.guard import replay
from pitbird.guard.judge import Block, Policy, Step
from pitbird.guard.replay import Watch, read_watches, result_line

GOOD = {"requests": 50, "errors": 0}
WATCH = {"id": "w1", "step_s": 5, "history": {"requests": 9000, "errors": 45}, "canary": [GOOD] * 20}


def line(**changes):
    return json.dumps(WATCH | changes, ensure_ascii=False)


def block(**changes):
    return line(canary=[GOOD, GOOD | changes])


def saved(content):
    path = Path("watches.ndjson")
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def results(content, policy=None):
    return [result_line(watch.id, watch.judge(policy or Policy())) for watch in read_watches(saved(content))]


def test_each_watch_gets_a_decision_and_its_time():
    down = [{"requests": 50, "errors": 50}] * 20
    lines = [line(), line(id=2, canary=down), line(id="w3", canary=down, control=down), line(id="w4", canary=[])]
    assert results("\n".join(lines)) == [
        {"id": "w1", "decision": "promote", "at_s": 100},
        {"id": 2, "decision": "rollback", "at_s": 15},
        {"id": "w3", "decision": "inconclusive", "at_s": 100},
        {"id": "w4", "decision": "inconclusive", "at_s": 0},
    ]


def test_another_policy_can_be_tried_on_the_same_watch():
    content = line(canary=[{"requests": 500, "errors": 50}] * 20)
    assert results(content)[0]["decision"] == "rollback"
    assert results(content, Policy(rollback_above=0.2))[0]["decision"] == "promote"


def test_a_byte_order_mark_crlf_blank_lines_and_labels_change_nothing():
    clean = results(line(id="é"))
    assert results("\ufeff" + line(id="é", release="v2", control=None) + "\r\n\r\n  \r\n") == clean


def test_buckets_may_come_in_any_order():
    (watch,) = read_watches(saved(block(latency_buckets={"+Inf": 50, "10": 49, "2.5": 40})))
    assert watch.steps[1].canary.latency_buckets == ((2.5, 40), (10, 49), (float("inf"), 50))


def test_a_watch_of_probes_with_steps_of_several_lengths_is_read_and_judged_as_such():
    calm = Step(5.02, Block.of_probes(5, 0, [0.1] * 5), Block(5, 0))
    steps = (*[calm] * 12, Step(31.7, None), *[Step(4.98, Block.of_probes(50, 10, [0.1] * 40))] * 9)
    watch = Watch("own", steps, Block.of_probes(30, 0, [0.1] * 30), "probes")
    blocks = {side: [getattr(step, side) for step in steps] for side in ("canary", "control")}
    data = {"id": "own", "source": "probes", "step_s": [step.seconds for step in steps], "history": watch.history}
    (replayed,) = read_watches(saved(json.dumps(data | blocks, default=Block.to_json)))
    assert replayed == watch
    assert replayed.judge(Policy()).decision == "rollback"
    assert replayed.judge(Policy()).at_s > Watch("own", steps, watch.history, "metrics").judge(Policy()).at_s


def test_watches_before_a_bad_line_are_given_first():
    watches = read_watches(saved(f"{line()}\nnonsense"))
    assert next(watches).id == "w1"
    with pytest.raises(InputError):
        next(watches)


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (block(errors=51), "canary[1]: errors (51) is above requests (50)"),
        (block(requests=-1), "canary[1]: requests must be a number"),
        (block(errors=float("nan")), "canary[1]: errors must be a number"),
        (block(requests=10**400), "requests must be a number"),
        (block(errors=True), "errors must be a number"),
        (block(errors="0"), "errors must be a number"),
        (block(errors=None), "errors is missing"),
        (block(latency_sum=1), "did you mean 'latency_sum_s'?"),
        (block(latency_sum_s=float("inf")), "latency_sum_s must be a number"),
        (block(latency_buckets={"0.1": 30, "0.2": 20}), "must be cumulative"),
        (block(latency_buckets={"0.1": 51}), "holds more than requests"),
        (block(latency_buckets={"1": 5, "1.0": 5}), "the bound 1 twice"),
        (block(latency_buckets={"fast": 5}), "a bucket's bound must be"),
        (block(latency_buckets=[5]), "must map bounds to counts"),
        (line(control=[GOOD]), "control has a length of 1, but canary has a length of 20"),
        (line(step_s=[5, 5]), "step_s has a length of 2"),
        (line(step_s=0), "step_s must be at least 0.1"),
        (line(step_s=None), "step_s is missing"),
        (line(canary=None), "canary must be a list"),
        (line(history=[GOOD]), "history: expected counts"),
        (line(id=None), "id must be given"),
        (line(source="logs"), 'source must be "probes" or "metrics"'),
        (line(contol=[]), "did you mean 'control'?"),
        ('{"id": 1, "id": 2}', "duplicate key 'id'"),
        ("[]", "expected one watch on each line"),
        ("{", "not valid JSON at column 2"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_bad_line_is_named_with_its_mistake(bad, message):
    with pytest.raises(InputError) as caught:
        results(f"{line()}\n\n{bad}\n")
    assert caught.value.message.startswith("watches.ndjson:3: ")
    assert message in caught.value.message


@pytest.mark.parametrize("encoding", ["utf-16", "latin-1"])
def test_another_encoding_is_named_as_the_cause(encoding):
    with pytest.raises(InputError, match=r":1: .*save the file as UTF-8"):
        results(line(id="é").encode(encoding))


def test_an_overlong_line_is_refused(monkeypatch):
    monkeypatch.setattr(replay, "MAX_LINE_BYTES", 100)
    with pytest.raises(InputError, match=":1: the line is longer than 100 B"):
        results(line())


def test_a_missing_file_is_an_input_error():
    with pytest.raises(InputError, match="Cannot read nowhere"):
        list(read_watches(Path("nowhere")))


def test_a_file_without_watches_is_an_input_error():
    with pytest.raises(InputError, match="holds no watches"):
        results("\n")
