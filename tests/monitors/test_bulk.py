import pytest

BEAT = {"heartbeat": {"period": "1h"}}


@pytest.fixture
def change(api):
    api.ok("POST", "/api/monitors", {"id": "a", "tags": ["Web"], **BEAT})
    api.ok("POST", "/api/monitors", {"id": "b", "depends_on": "a", "paused": True, **BEAT})
    return lambda action, *ids, **more: api.post("/api/monitors/bulk", json={"action": action, "ids": ids, **more})


def each(api, field):
    return [one[field] for one in api.items("/api/monitors")]


def test_only_what_is_not_so_already_is_changed(api, change):
    assert change("pause", "a", "b", "a").json() == {"changed": ["a"]}
    assert each(api, "status") == ["paused", "paused"]
    assert change("resume", "a", "b").json() == {"changed": ["a", "b"]}
    assert each(api, "status") == ["unknown", "unknown"]
    assert change("add_tag", "a", "b", tag=" web ").json() == {"changed": ["b"]}
    assert each(api, "tags") == [["Web"], ["web"]]
    change("remove_tag", "a", "b", tag="WEB")
    assert each(api, "tags") == [[], []]


def test_one_refusal_leaves_every_monitor_as_it_was(api, change):
    before = each(api, "revision")
    assert change("pause", "a", "missing").status_code == 404
    assert change("delete", "a").json()["error"]["code"] == "in_use"
    assert change("add_channel", "a", "b", channel="nobody").json()["error"]["code"] == "missing_link"
    assert "needs a tag" in change("add_tag", "a", tag=" ").text
    assert each(api, "revision") == before


def test_a_monitor_can_be_deleted_along_with_those_that_need_it(api, change):
    assert change("delete", "a", "b").is_success
    assert each(api, "id") == []
