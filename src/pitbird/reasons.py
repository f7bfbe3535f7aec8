"""The closed list of reasons for a result. The reason alone decides the status."""

from enum import StrEnum


class Status(StrEnum):
    UP = "up"
    DEGRADED = "degraded"
    DOWN = "down"
    UNKNOWN = "unknown"


PASSING = (Status.UP, Status.DEGRADED)


class Reason(StrEnum):
    status: Status
    meaning: str

    def __new__(cls, code: str, status: Status, meaning: str) -> "Reason":
        reason = str.__new__(cls, code)
        reason._value_, reason.status, reason.meaning = code, status, meaning
        return reason

    OK = "ok", Status.UP, "Everything was as expected"

    SLOW = "slow", Status.DEGRADED, "It took longer than `degraded_after`"
    CERT_EXPIRING = "cert_expiring", Status.DEGRADED, "A certificate is close to its end"
    OTHER_HOST = "other_host", Status.DEGRADED, "Redirects ended on another host, and `final_url` does not expect that"
    PACKET_LOSS = "packet_loss", Status.DEGRADED, "Some pings had no reply"
    DRIFT = "drift", Status.DEGRADED, "A flow works, but differs from its baseline"
    MINORITY = "minority", Status.DEGRADED, "It fails at some of its locations, but at fewer than its `quorum`"

    STATUS = "status", Status.DOWN, "The HTTP status was not an expected one"
    ASSERTION = "assertion", Status.DOWN, "Another expectation did not hold"
    BODY_TOO_LARGE = "body_too_large", Status.DOWN, "The body was cut at `max_body`, and an expectation needs all of it"
    DNS = "dns", Status.DOWN, "The name does not exist, or has no such record"
    CONNECT = "connect", Status.DOWN, "The connection was refused, or the host is unreachable"
    TIMEOUT = "timeout", Status.DOWN, "There was no complete answer within `timeout`"
    TLS = "tls", Status.DOWN, "The TLS handshake failed"
    CERTIFICATE = "certificate", Status.DOWN, "The certificate is expired, untrusted or for another name"
    PROTOCOL = "protocol", Status.DOWN, "The answer was empty, cut short or not valid"
    REDIRECT = "redirect", Status.DOWN, "Redirects loop, or lead where they cannot be followed"
    NO_REPLY = "no_reply", Status.DOWN, "No ping had a reply"
    STEP = "step", Status.DOWN, "A step of a flow or a script failed"
    OUTCOME = "outcome", Status.DOWN, "A flow's steps ran, but an outcome did not appear"
    CREDENTIALS = "credentials", Status.DOWN, "A flow's password was rejected"
    NOT_FAILING = "not_failing", Status.DOWN, "A check with `invert` passed"
    MISSED = "missed", Status.DOWN, "A heartbeat's ping did not come in time"
    JOB_FAILED = "job_failed", Status.DOWN, "A heartbeat's job reported a failure"

    ADDRESS_REFUSED = "address_refused", Status.UNKNOWN, "The address policy does not allow the target"
    RESOLVER = "resolver", Status.UNKNOWN, "This machine's resolver failed or did not answer"
    LOCAL_NETWORK = "local_network", Status.UNKNOWN, "This machine has no route to the target, or ran out of sockets"
    OFFLINE = "offline", Status.UNKNOWN, "The server's reference targets failed too, so its own network is down"
    PROXY = "proxy", Status.UNKNOWN, "The proxy is unreachable, or refused us"
    NO_TOKEN = "no_token", Status.UNKNOWN, "The OAuth2 provider gave no token, so the target was not asked"
    NO_PERMISSION = "no_permission", Status.UNKNOWN, "This user may not send pings"
    NO_BROWSER = "no_browser", Status.UNKNOWN, "No browser is installed, or it did not start or stay alive"
    ACCOUNT_HELD = "account_held", Status.UNKNOWN, "A flow was not run, because its account's password was rejected"
    INVALID = "invalid", Status.UNKNOWN, "A value or file of the check turned out to be unusable"
    UNSUPPORTED = "unsupported", Status.UNKNOWN, "This type of check cannot run here"
    NO_SANDBOX = "no_sandbox", Status.UNKNOWN, "A script was refused, because this machine has no working sandbox"
    NO_TESTS = "no_tests", Status.UNKNOWN, "A script had no test to run, or skipped them all"
    SCRIPT_ERROR = "script_error", Status.UNKNOWN, "A script has a mistake of its own, or ended before its tests did"
    SCRIPT_LIMIT = "script_limit", Status.UNKNOWN, "A script took too much time of its own, memory, processes or output"
    LATE = "late", Status.UNKNOWN, "pitbird itself was held up past the deadline"
    INTERRUPTED = "interrupted", Status.UNKNOWN, "The run was cancelled, or its server stopped"
    NOT_RUN = "not_run", Status.UNKNOWN, "The run of a job ended before this test's turn"
    NO_AGENT = "no_agent", Status.UNKNOWN, "A run was asked for, and no agent of the monitor's locations took it"
    SECRET_WITHHELD = "secret_withheld", Status.UNKNOWN, "An agent does not let this check use one of its own secrets"
    INTERNAL = "internal", Status.UNKNOWN, "A bug in pitbird"


class Failure(Exception):
    """Ends a probe early. `message` is a sentence for the user, not yet masked."""

    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(message)
        self.reason = reason
        self.message = message
