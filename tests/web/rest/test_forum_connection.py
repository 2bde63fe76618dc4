from tests.support.api import ok
from tests.support.community import live
from tests.support.discourse_stand_in.fixtures import stand_in
from toolhost.automations.events import OtherEvent

__all__ = ["live", "stand_in"]


def test_an_admin_key_checks_the_site_and_its_key(admin, live, stand_in):
    assert ok(admin.get("/site/forum/key")) == {"works": True, "problem": None}
    result = ok(admin.post("/site/forum/check", json={}))
    assert result["ok"] and "Search" in [one["name"] for one in result["findings"]]
    assert ok(admin.post("/site/forum/check", json={"category": "General"}))["ok"] and stand_in.deleted_topics
    stand_in.api_key = "another"
    assert not ok(admin.get("/site/forum/key"))["works"]


def test_deliveries_are_listed_by_outcome(host, admin):
    for outcome in ("ignored", "refused"):
        host.automations.deliveries.add_other(OtherEvent("ping", "Because."), outcome)
    (found,) = ok(admin.get("/logs/deliveries", params={"outcome": "refused"}))["items"]
    assert (found["event"], found["outcome"], found["detail"]) == ("ping", "refused", "Because.")
    assert admin.get("/logs/deliveries", params={"outcome": "odd"}).status_code == 422
