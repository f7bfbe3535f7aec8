"""Decides from counts whether a release is rolled back or promoted. Pure: no I/O and no clock.

    judge = Judge(Policy(), history=baseline_block, source="probes")    # one for each source of evidence
    assessment = judge.feed(Step(5.0, canary_block, control_block))     # after every step
    judge.is_over(page_above)
    conclusion = judge.conclude()                                       # when the watch has run its full duration

The same steps always give the same answers, so a guard resumes by feeding its stored steps to a new judge.
"""

from pitbird.guard.judge.blocks import PROBE_BUCKETS, Block, Step
from pitbird.guard.judge.policy import PROBE_TIMEOUT_S, Policy, Source
from pitbird.guard.judge.verdicts import Assessment, Conclusion, Decision, Judge, has_recovered

__all__ = [
    "PROBE_BUCKETS",
    "PROBE_TIMEOUT_S",
    "Assessment",
    "Block",
    "Conclusion",
    "Decision",
    "Judge",
    "Policy",
    "Source",
    "Step",
    "has_recovered",
]
