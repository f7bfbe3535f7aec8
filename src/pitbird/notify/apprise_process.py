"""Sends one notification through Apprise. It reads its order from standard input, and answers with its exit code."""

import json
import signal
import sys
from enum import IntEnum


class Ending(IntEnum):
    SENT = 0
    FAILED = 1
    UNUSABLE_URL = 3


def main() -> Ending:
    order = json.load(sys.stdin)
    signal.alarm(int(order["timeout"]) + 2)  # In case the parent is killed first.
    import apprise

    if "proxy" in order:
        from pitbird.notify.apprise_confinement import confine_to

        confine_to(order["proxy"])
    service = apprise.Apprise.instantiate(order["url"])
    if service is None:
        return Ending.UNUSABLE_URL
    if service.overflow_mode == apprise.OverflowMode.UPSTREAM:
        # Apprise's default sends a text that is over the service's limit, and the service then refuses all of it.
        service.overflow_mode = apprise.OverflowMode.TRUNCATE
    sent = apprise.Apprise(service).notify(
        order["body"], order["title"], apprise.NotifyType(order["type"]), body_format=apprise.NotifyFormat.TEXT
    )
    return Ending.SENT if sent else Ending.FAILED


if __name__ == "__main__":
    sys.exit(main())
