"""What the files may look like, and what is said of them. The verdicts are compared in tests/services."""

import json
import textwrap
from pathlib import Path

import pytest

from pitbird.errors import InputError
from pitbird.importers import blackbox
from pitbird.importers.draft import Draft
from pitbird.importers.finishing import finish

MODULES = """\
modules:
  http_2xx:
    prober: http
    timeout: 5s
    http:
      valid_http_versions: ["HTTP/1.1", "HTTP/2.0"]
      valid_status_codes: []
      follow_redirects: yes
      preferred_ip_protocol: ip4
  tcp_connect:
    prober: tcp
"""
RELABELLING = [
    {"source_labels": ["__address__"], "target_label": "__param_target"},
    {"source_labels": ["__param_target"], "target_label": "instance"},
    {"target_label": "__address__", "replacement": "exporter:9115"},
]
SHOP = "https://shop.example"


def job(*targets, module="http_2xx", **more):
    usual = {"job_name": "web", "metrics_path": "/probe", "params": {"module": [module]}}
    return usual | {"static_configs": [{"targets": targets}], "relabel_configs": RELABELLING} | more


def imported(modules, prometheus):
    for name, content in (("blackbox.yml", modules), ("prometheus.yml", prometheus)):
        Path(name).write_text(content if isinstance(content, str) else json.dumps(content))
    draft = Draft()
    blackbox.read(draft, Path("blackbox.yml"), Path("prometheus.yml"))
    return finish(draft, "blackbox")


def with_module(prober, options, *targets):
    return imported({"modules": {"it": {"prober": prober, prober: options}}}, [job(*targets, module="it")])


def test_an_ordinary_target_is_exact_and_an_unused_module_is_named():
    result = imported(MODULES, {"scrape_configs": [{"job_name": "node", "ec2_sd_configs": [{}]}, job(SHOP, SHOP)]})
    (item,) = result.items
    assert (item.id, item.outcome) == ("shop-example", "exact")
    assert result.manifest.get("defaults", {}) | result.manifest["monitors"][item.id] == {
        "name": SHOP,
        "http": {"url": SHOP, "ip_family": "ipv4"},
        "expect": {"http_version": ["1.1", "2"]},
        "labels": {"instance": SHOP, "job": "web"},
        "every": "1m",
        "timeout": "5s",
    }
    assert "No target that was read uses these modules: tcp_connect." in result.notices


@pytest.mark.parametrize(
    "wrapped",
    [
        "replicas: 2\nconfig:\n" + textwrap.indent(MODULES, "  "),
        "kind: Service\n---\nkind: ConfigMap\ndata:\n  blackbox.yaml: |\n" + textwrap.indent(MODULES, "    "),
        json.dumps({"kind": "List", "items": [{"kind": "ConfigMap", "data": {"config.yml": MODULES}}]}),
        "\ufeff---\r\n" + MODULES.replace("\n", "\r\n"),
    ],
    ids=["helm", "config map", "list", "windows"],
)
def test_modules_are_found_wherever_they_are_kept(wrapped):
    assert imported(wrapped, [job(SHOP)]).manifest == imported(MODULES, [job(SHOP)]).manifest


@pytest.mark.parametrize(
    ("shared", "own", "module", "times"),
    [
        ({}, {}, "tcp_connect", ("1m", "9.5s")),
        ({"scrape_interval": "5s"}, {}, "tcp_connect", ("5s", "4.5s")),
        ({"scrape_interval": "5s", "scrape_timeout": "2s"}, {"scrape_interval": "1w"}, "http_2xx", ("7d", "1.5s")),
        ({}, {"scrape_timeout": "30s"}, "http_2xx", ("1m", "5s")),
    ],
)
def test_the_timeout_is_the_one_that_the_exporter_would_use(shared, own, module, times):
    (item,) = imported(MODULES, {"global": shared, "scrape_configs": [job("a.example:1", module=module, **own)]}).items
    manifest = imported(MODULES, Path("prometheus.yml").read_text()).manifest
    monitor = manifest.get("defaults", {}) | manifest["monitors"][item.id]
    assert (monitor["every"], monitor["timeout"]) == times


def test_target_files_are_found_in_a_copy_and_other_discovery_is_unsupported():
    Path("targets").mkdir()
    Path("targets/web.yml").write_text(f"- targets: [{SHOP}]\n  labels: {{port: 0443}}")
    Path("targets/bad.json").write_text("[{")
    files = [{"files": ["/nowhere/prometheus/targets/*.yml", "/nowhere/*.yml", "targets/*.json"]}]
    result = imported(MODULES, [job(file_sd_configs=files, consul_sd_configs=[{"server": "consul"}])])
    assert [(item.source, item.outcome) for item in result.items] == [
        (f"{SHOP} (web, http_2xx)", "exact"),
        ("job web: /nowhere/*.yml", "unsupported"),
        ("job web: targets/*.json", "unsupported"),
        ("job web: consul_sd_configs", "unsupported"),
    ]
    assert result.items[0].definition["labels"]["port"] == "0443"


def test_a_probe_of_the_operator_has_the_labels_that_the_operator_gives():
    rule = {"sourceLabels": ["instance"], "targetLabel": "site", "regex": "https://(.*)"}
    static = {"static": [SHOP], "labels": {"team": "web"}, "relabelingConfigs": [rule]}
    probe = {"kind": "Probe", "metadata": {"name": "shop", "namespace": "ops"}}
    specs = (
        {"prober": {"url": "exporter:9115"}, "targets": one} for one in ({"staticConfig": static}, {"ingress": {}})
    )
    listed, discovered = imported(MODULES, "\n---\n".join(json.dumps(probe | {"spec": one}) for one in specs)).items
    own = {"namespace": "ops", "team": "web", "site": "shop.example"}
    assert listed.definition["labels"] == {"instance": SHOP, "job": "probe/ops/shop", **own}
    assert (listed.outcome, discovered.outcome) == ("exact", "unsupported")


@pytest.mark.parametrize(
    ("prober", "options", "outcome", "said"),
    [
        ("http", {"brand_new": 1}, "changed", "http.brand_new is not carried over"),
        ("http", {"tls_config": {"max_version": "TLS12"}}, "changed", "http.tls_config.max_version"),
        ("http", {"fail_if_body_json_matches_cel": "body.a"}, "changed", "nor tested"),
        ("http", {"bearer_token_file": "/nowhere/token"}, "changed", "set FILE_TOKEN in .env"),
        ("http", {"bearer_token": "<secret>"}, "unsupported", "hidden"),
        ("http", {"enable_http3": True}, "unsupported", "HTTP/3"),
        ("http", {"fail_if_body_matches_regexp": ["("]}, "unsupported", "RE2"),
        ("http", {"valid_status_codes": 200}, "unsupported", "http.valid_status_codes is not a list"),
        ("tcp", {"ip_protocol_fallback": False}, "unsupported", "always fails"),
        ("tcp", {"source_ip_address": "10.0.0.9"}, "changed", "tcp.source_ip_address"),
        ("tcp", {"tls": True, "tls_config": {"cert_file": "a.pem"}}, "changed", "tcp.tls_config.cert_file"),
        ("dns", {"query_name": "shop.example"}, "changed", "ANY"),
        ("dns", {"query_name": "shop.example", "dns_over_tls": True}, "unsupported", "853"),
        ("icmp", {"ttl": 5}, "changed", "icmp.ttl"),
        ("grpc", {}, "unsupported", "`tcp` or `tls`"),
    ],
)
def test_what_is_not_carried_over_is_said(prober, options, outcome, said):
    (item,) = with_module(prober, options, "10.0.0.1" if prober == "icmp" else "10.0.0.1:53").items
    assert item.outcome == outcome
    assert said in item.to_json()["note"]


def test_a_bundle_that_no_variable_can_hold_stays_a_file(ca):
    Path("bundle.pem").write_bytes(ca.cert_pem.bytes() * 40)
    (item,) = with_module("http", {"tls_config": {"ca_file": "bundle.pem"}}, SHOP).items
    assert (item.outcome, item.definition["http"]["ca_file"]) == ("changed", str(Path("bundle.pem").absolute()))


def test_an_odd_job_or_an_unknown_module_stops_no_other():
    jobs = [job(SHOP, relabel_configs=[{"regex": "("}]), job(SHOP, module="gone"), job(SHOP, params=[1]), job(SHOP)]
    assert [item.outcome for item in imported(MODULES, jobs).items] == ["unsupported"] * 3 + ["exact"]


def test_no_secret_is_in_the_manifest_or_the_account_and_a_module_s_is_kept_once(pitbird):
    options = {"basic_auth": {"username": "me", "password": "hunter-1"}, "body": '{"password": "hunter-2"}'}
    targets = ["https://me:hunter-3@a.example/", "b.example/?page=2&token=hunter%2B4", "c.example/?sig=hunter+5/="]
    result = with_module("http", options, *targets)
    assert [item.definition["labels"]["instance"] for item in result.items][:2] == [
        "https://me:***@a.example/",
        "b.example/?page=2&token=***",
    ]
    assert len(result.secrets) == 5
    ran = pitbird("import", "blackbox", "blackbox.yml", "--prometheus", "prometheus.yml")
    first = Path("pitbird.yaml").read_text()
    assert "hunter" not in ran.out + ran.err + first
    assert pitbird("import", "blackbox", "blackbox.yml", "--prometheus", "prometheus.yml").code == 0
    assert Path("pitbird.yaml").read_text() == first


def test_instance_stays_a_label_with_a_mask_for_a_token_in_the_query_or_the_path():
    result = with_module("http", {}, "https://a.example/?token=hunter-1", f"https://a.example/v3/{'0f' * 16}")
    instances = [item.definition["labels"]["instance"] for item in result.items]
    assert instances == ["https://a.example/?token=***", "https://a.example/v3/***"]
    assert sorted(result.secrets.values()) == ["0f" * 16, "hunter-1"]


def test_a_uuid_stays_so_that_the_series_go_on():
    url = f"{SHOP}/items/0b0e1c52-7f0a-4a6b-9d55-0c8f3f1f2a11"
    result = imported(MODULES, [job(url)])
    (item,) = result.items
    assert (item.outcome, result.secrets) == ("exact", {})
    assert item.definition["labels"]["instance"] == item.definition["name"] == url


@pytest.mark.parametrize(
    ("modules", "prometheus", "said"),
    [
        (json.dumps([job(SHOP)]), MODULES, "blackbox.yml has no `modules`"),
        (MODULES, "scrape_configs: []", "prometheus.yml has no target"),
        (MODULES, "global: {scrape_interval\xa0: 5s}", "'scrape_interval' has a no-break space"),
        ("a: 1\n---\nb: 1\nb: 2\n", "", "blackbox.yml:4: duplicate key"),
    ],
)
def test_a_wrong_file_is_named(modules, prometheus, said):
    with pytest.raises(InputError, match=said):
        imported(modules, prometheus)
