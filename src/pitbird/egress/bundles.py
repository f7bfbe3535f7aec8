"""Large CA bundles. Parsing one costs twenty checks, and libcurl keeps only one parsed file for each multi handle."""

import tempfile
from contextlib import ExitStack

from pitbird.egress.certificates import pem_bytes
from pitbird.egress.multi import Multi
from pitbird.pem import is_pem
from pitbird.reasons import Failure, Reason

_MOST_KEPT = 8


class Bundle:
    def __init__(self, ca_file: str) -> None:
        with ExitStack() as opened:
            if is_pem(ca_file):  # Text would be parsed again for every connection.
                file = opened.enter_context(tempfile.TemporaryFile())
                file.write(pem_bytes(ca_file))
                file.seek(0)
                ca_file = f"/dev/fd/{file.fileno()}"
            self.path, self.multi = ca_file, Multi()
            opened.callback(self.multi.close)
            self.close = opened.pop_all().close


class Bundles:
    def __init__(self) -> None:
        self._oldest_first: dict[str, Bundle] = {}

    def get(self, ca_file: str) -> Bundle:
        """Start a transfer on it before the next `await`, or it may be closed as idle."""
        kept = self._oldest_first
        try:
            bundle = kept.pop(ca_file, None) or Bundle(ca_file)
        except OSError as error:
            raise Failure(Reason.LOCAL_NETWORK, f"this machine could not make the request: {error.strerror}") from None
        for old in list(kept)[: 1 - _MOST_KEPT]:
            if kept[old].multi.is_idle:
                kept.pop(old).close()
        kept[ca_file] = bundle
        return bundle

    def close(self) -> None:
        while self._oldest_first:
            self._oldest_first.popitem()[1].close()
