"""Ten incidents and their true causes, written down without sight of triage's code or answers. Model-labelled.

A truth is never changed to fit an answer. `{name}` in a subject is an address or id that only a run knows.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Case:
    name: str
    story: str
    kind: str
    subject: str
    failing: tuple[str, ...]  # The monitors that must alert. The first one's incident is triaged.
    red_herring: str = ""


CASES = (
    Case(
        "bad-release",
        "An API release breaks orders. Its canary passes, since it looks at the health page",
        "deploy",
        "{api_release}",
        ("cart", "api-orders"),
        "The storefront is released just after it, and does no harm",
    ),
    Case(
        "database-down",
        "The database stops, and so does all that reads from it",
        "dependency",
        "database",
        ("home", "cart", "api-health", "api-orders", "api-checkout", "auth-health", "postgres"),
        "A harmless API release came before, and the database's slower monitor alerts last",
    ),
    Case(
        "record-deleted",
        "A clean-up of the zone removes the name by which the API finds payments",
        "dns",
        "pay.shop.test",
        ("api-checkout", "payments-dns"),
        "The wiki flaps throughout",
    ),
    Case(
        "certificate-expired",
        "A restart gives the auth service an old, expired certificate, so the API cannot verify tokens",
        "certificate",
        "{auth_address}",
        ("cart", "api-orders", "auth-health"),
        "A harmless storefront release came before",
    ),
    Case(
        "tools-host-down",
        "The one machine that runs the wiki, git and the dashboards stops them all",
        "shared_host",
        "{tools_host}",
        ("git", "wiki", "dashboards"),
    ),
    Case(
        "edge-down",
        "The edge that serves Lima drops connections. Berlin and the server still get through",
        "location",
        "lima",
        ("home", "cart", "api-health"),
    ),
    Case(
        "sign-in-redesigned",
        "The sign-in page renames its field and its button, with no reported release",
        "drift",
        "accounts",
        ("sign-in",),
    ),
    Case(
        "variable-mistyped",
        "Somebody sets a variable to a version of the API that does not exist. The API is well",
        "config_change",
        "API_VERSION",
        ("api-orders", "api-checkout"),
    ),
    Case(
        "indexer-silent",
        "The indexing job stops without a word, and the search index goes stale",
        "missed_heartbeat",
        "indexer",
        ("search-freshness", "indexer"),
        "Search alerts before the job's grace is over",
    ),
    Case(
        "search-empty",
        "Search answers 200 with no hits, after its index is corrupted",
        "application",
        "search",
        ("search-query",),
        "That monitor's timeout was edited shortly before, and the wiki flaps throughout",
    ),
)
