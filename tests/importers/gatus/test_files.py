import json
import shutil
import textwrap
from pathlib import Path

import httpx
import pytest

from pitbird.errors import InputError
from tests.importers.gatus.importing import MANIFEST, import_from, imported
from tests.support.server import eventually

CONFIG = Path(__file__).with_name("config.yaml")
ONE = 'endpoints:\n  - {name: NAME, url: "https://shop.example", conditions: ["[STATUS] == 200"]}\n'


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def test_a_whole_configuration_comes_along():
    result = import_from(CONFIG)
    manifest, monitors = result.manifest, result.manifest["monitors"]
    assert {item.source: item.outcome for item in result.items if item.outcome != "exact"} == {
        "Storefront/Checkout": "changed",
        "deploys": "changed",
        "Chat": "unsupported",
    }
    assert monitors["storefront-cafe"]["tags"] == ["Storefront", "team:food"]
    assert monitors["storefront-checkout"]["escalate"] == {"after": "5m", "to": ["pagerduty"]}
    assert monitors["storefront-old-shop"]["paused"] is True
    assert monitors["data-postgres"]["remind_every"] == "1h"
    assert monitors["data-postgres"]["notify"] == ["slack-for-data"]
    assert result.secrets["SLACK_FOR_DATA_URL"].endswith("slack-secret-2")
    assert manifest["notifications"][monitors["data-redis"]["notify"][0]]["email"]["to"] == ["cache@shop.example"]
    assert manifest["maintenance"] == {
        "all": {"cron": "0 23 * * *", "duration": "1h", "all": True},
        "data-postgres": {
            "cron": "30 2 * * sun,wed",
            "duration": "45m",
            "timezone": "Europe/Berlin",
            "monitors": ["data-postgres", "data-redis"],
        },
    }
    page = manifest["status_pages"]["dashboard"]
    assert "public" not in page and page["components"]["Data"] == ["data-postgres", "data-redis"]
    assert (result.unset, result.secrets["EMAIL_PASSWORD"]) == (["CAFE_HOST", "PAGERDUTY_KEY"], "pa$word-of-mail")
    assert "secret" not in MANIFEST.read_text()
    assert "Keys that Gatus does not document: x-web, x-backups." in result.notices


def test_it_deploys_as_it_is_and_the_old_push_urls_work(pitbird, api):
    """Only the heartbeats are left running, since the other targets are not ours."""
    text = CONFIG.read_text().replace("    enabled: no\n", "")
    for name in ("Home", "Café", "Checkout", "Old shop", "Postgres", "Redis", "Mail", "Directory", "Router", "Zone"):
        text = text.replace(f" name: {name}\n", f" name: {name}\n    enabled: false\n")
    text = text.replace(" name: Sign in\n", " name: Sign in\n    enabled: false\n").replace(
        "start: 23:00", "enabled: no"
    )
    write("gatus.yaml", text.replace("shop.example", "localhost").replace("hooks.slack.example", "localhost"))
    assert pitbird("import", "gatus", "gatus.yaml").code == 0
    env = api.env | {"CAFE_HOST": "localhost", "PAGERDUTY_KEY": "a-routing-key"}
    deployed = pitbird("deploy", "--muted", "--json", env=env)
    assert deployed.code == 0, deployed.out + deployed.err
    assert pitbird("diff", "--check", "--muted", env=env).code == 0
    for key, token, monitor in [
        ("data---more_nightly-backup-sh", "push-secret-of-backup", "data-more-nightly-backup-sh"),
        ("_deploys", "push-secret-of-deploys", "deploys"),
    ]:
        for success, status in (("true", "up"), ("false", "down")):
            url = f"{api.base_url}/api/v1/endpoints/{key}/external?success={success}"
            assert httpx.post(url, headers={"Authorization": f"Bearer {token}"}).status_code == 200
            eventually(lambda: api.ok("GET", f"/api/monitors/{monitor}")["status"] == status)  # noqa: B023


def test_a_second_import_into_the_same_folder_changes_nothing(pitbird):
    shutil.copy(CONFIG, "config.yaml")
    first = pitbird("import", "gatus", ".", "--json")
    written = MANIFEST.read_text(), Path(".env").read_text()
    second = pitbird("import", "gatus", ".", "--json")
    assert (second.code, second.json) == (0, first.json)
    assert (MANIFEST.read_text(), Path(".env").read_text()) == written


def test_a_folders_maps_merge_and_its_lists_append():
    write("config/a.yml", ONE.replace("NAME", "a") + "alerting: {slack: {webhook-url: 'https://hooks.example'}}")
    write("config/b/c.yaml", ONE.replace("NAME", "c, alerts: [{type: slack}]"))
    write("config/d.yaml", "alerting: {slack: {default-alert: {failure-threshold: 9}}}")
    write("config/..data/a.yml", ONE.replace("NAME", "a"))
    write("config/empty.yaml", "")
    write("config/notes.txt", ONE)
    monitors = import_from("config").manifest["monitors"]
    assert list(monitors) == ["a", "c"]
    assert (monitors["c"]["notify"], monitors["c"]["fail_after"]) == (["slack"], 9)
    write("config/e.yaml", "alerting: {slack: {webhook-url: 'https://other.example'}}")
    with pytest.raises(InputError, match=r"e\.yaml: alerting\.slack\.webhook-url is set elsewhere too"):
        import_from("config")


@pytest.mark.parametrize(
    ("wrapper", "indent"),
    [
        ("kind: ServiceMonitor\nspec: {endpoints: [{port: http}]}\n---\nkind: ConfigMap\ndata:\n  config.yaml: |\n", 4),
        ("kind: List\nitems:\n  - kind: Secret\n    stringData:\n      config.yml: |\n", 8),
        ("replicas: 1\ningress: {enabled: true}\nconfig:\n", 2),
        ("kind: HelmRelease\nspec:\n  values:\n    config:\n", 6),
        ("\ufeff---\n", 0),
    ],
)
def test_a_configuration_is_found_inside_what_kubernetes_wraps_it_in(wrapper, indent):
    bare = import_from(CONFIG)
    write("wrapped.yaml", (wrapper + textwrap.indent(CONFIG.read_text(), " " * indent)).replace("\n", "\r\n"))
    wrapped = import_from("wrapped.yaml")
    assert (wrapped.manifest, wrapped.secrets) == (bare.manifest, bare.secrets)


def test_a_dollar_that_gatus_would_swallow_is_pointed_out():
    result = imported(ONE.replace("NAME", "a, headers: {A: $1, B: '${B:-b}', C: ${C}}"))
    assert result.manifest["monitors"]["a"]["http"]["headers"] == {"A": "$1", "B": "${B}", "C": "${C}"}
    assert result.notices[0].startswith("gatus.yaml, line 2: ")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: 1\n---\nendpoints:\n  - name: [\n", "gatus.yaml:5: "),
        (
            "alerting:\n  slack:\n    default-alert:\n      enabled:\xa0true",
            "gatus.yaml:4: the key 'enabled' has",
        ),
        ("endpoints:\n  - alerts\xa0: []", "gatus.yaml:2: the key 'alerts' has a no-break space"),
        ("metrics: true", "has no endpoints"),
        ("endpoints: {name: a}", "endpoints must be a list"),
        (json.dumps([1]), "has no endpoints"),
    ],
)
def test_a_file_that_is_no_configuration_is_refused_and_nothing_is_written(text, message):
    with pytest.raises(InputError, match=message):
        imported(text)
    assert not MANIFEST.exists()
