import json
import math

import pytest

from pitbird.guard.judge import Block


def test_blocks_add_up_keeping_the_buckets_that_they_share():
    one = Block(10, 1, 1.0, ((0.1, 5), (0.2, 8), (0.5, 10)))
    other = Block(20, 0, 3.0, ((0.1, 5), (0.5, 15)))
    assert sum([one, other], Block()) == Block(30, 1, 4.0, ((0.1, 10), (0.5, 25), (math.inf, 30)))


def test_requests_without_latency_do_not_lower_the_mean():
    total = Block(10, 0, 2.0) + Block(90, 3)
    assert (total.requests, total.errors, total.latency_sum_s / total.timed) == (100, 3, 0.2)


def test_probes_are_timed_only_when_they_succeed():
    block = Block.of_probes(4, 1, [0.004, 0.1, 60])
    assert (block.timed, block.latency_sum_s) == (3, 60.104)
    assert [block.latency_buckets[index][1] for index in (0, -2, -1)] == [1, 2, 3]


@pytest.mark.parametrize("block", [Block(5, 0), Block(2.5, 0.5, 0.3), Block.of_probes(3, 1, [0.02, 0.3])])
def test_a_block_is_read_back_as_it_was_written(block):
    assert Block.from_json(json.loads(json.dumps(block.to_json(), allow_nan=False))) == block


@pytest.mark.parametrize("counts", [(math.nan, 0), (5, math.nan), (5, -1), (5, 6), (5, 0, math.nan), (math.inf, 0)])
def test_impossible_counts_never_reach_the_judge(counts):
    with pytest.raises(ValueError, match=r"counts must|above requests"):
        Block(*counts)
