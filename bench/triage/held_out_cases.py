"""Ten incidents that triage was not tuned on, written down without sight of its code or answers. Model-labelled.

A truth is never changed to fit an answer. Once triage is changed for one of these, they are no longer held out.
"""

from bench.triage.cases import Case

CASES = (
    Case(
        "search-slows",
        "Search takes longer and longer over each query, until none is answered in time",
        "slowness",
        "search",
        ("search-query",),
        "The storefront, which uses search, is released as the slowness sets in",
    ),
    Case(
        "token-revoked",
        "The API revokes the token with which its invoices are checked, and answers 401",
        "credentials",
        "api",
        ("api-invoices",),
        "Another secret, which only git's monitor uses, was rotated in pitbird just before",
    ),
    Case(
        "git-crashed",
        "Git's process dies and its port refuses connections. The other tools on its machine are well",
        "connect",
        "{git_address}",
        ("git",),
    ),
    Case(
        "rollback-falls-short",
        "A guard rolls a bad API release back, and health recovers. The release's migration stays, and breaks orders",
        "deploy",
        "{api_release}",
        ("cart", "api-orders"),
    ),
    Case(
        "record-repointed",
        "An edit of the zone points the storefront's name at another machine",
        "dns",
        "www.shop.test",
        ("www-dns",),
        "The storefront itself had a harmless release shortly before",
    ),
    Case(
        "ledger-fails",
        "The ledger behind payments fails, and checkout with it. Payments' shallow health page, between them, passes",
        "dependency",
        "ledger",
        ("api-checkout", "ledger"),
    ),
    Case(
        "patching-overlooks-one",
        "The three tools are stopped for patching in a window. The dashboards do not come back",
        "maintenance",
        "patch-tools",
        ("dashboards",),
    ),
    Case(
        "backup-fails",
        "The backup job runs on time and reports that it failed. The database that it reads is well",
        "job_failed",
        "backup",
        ("backup",),
        "The wiki flaps throughout, and the API was released just before",
    ),
    Case(
        "proxy-wrong-name",
        "The TLS proxy in front of the wiki and git is given the certificate of staging",
        "certificate",
        "{proxy_address}",
        ("wiki", "git"),
    ),
    Case(
        "monitor-tightened",
        "Somebody makes the API's health monitor expect a word that the page has never had. The API is well",
        "config_change",
        "api-health",
        ("api-health",),
        "The API had a harmless release moments before",
    ),
)
