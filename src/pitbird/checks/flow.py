"""The `flow` check."""

from pitbird.checks.context import Context, Prepared
from pitbird.checks.result import Result
from pitbird.fields import Model
from pitbird.reasons import Failure, Reason

EXPECTS = frozenset({"duration"})


class Flow(Model):
    url: str


async def probe(check: Prepared[Flow], context: Context) -> Result:
    raise Failure(Reason.UNSUPPORTED, "flows cannot run yet")
