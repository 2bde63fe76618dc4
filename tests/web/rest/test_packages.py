import pytest

from tests.support.api import ok
from tests.support.npm_registry import npm_registry
from tests.support.scripts import store

READABILITY = "@mozilla/readability"


def test_packages_are_listed_in_pages_and_read_with_their_users(admin, host):
    store(host, f"import '{READABILITY}'")
    first = ok(admin.get("/packages", params={"limit": 4}))
    rest = ok(admin.get("/packages", params={"limit": 4, "after": first["next"]}))
    assert [each["name"] for each in first["items"] + rest["items"]] == list(host.modules.packages.all())
    assert rest["next"] is None

    package = ok(admin.get(f"/packages/{READABILITY}"))
    assert (package["used_by"]["tools"], package["modules"][0]) == (["probe"], READABILITY)
    assert package["lock"][f"node_modules/{READABILITY}"]["version"] == package["version"]
    assert admin.delete(f"/packages/{READABILITY}").status_code == 409
    assert admin.get("/packages/absent").status_code == 404
    assert admin.post("/packages", json={"packages": ["file:../x"]}).status_code == 422


@pytest.mark.slow
def test_a_package_is_added_upgraded_and_removed_and_each_is_logged(admin, host, tmp_path, monkeypatch):
    with npm_registry(tmp_path / "npm", monkeypatch) as registry:
        for version, route in [("1.0.0", "/packages"), ("1.1.0", "/package-upgrades")]:
            registry.publish("rate", {"index.js": "", "index.d.ts": ""}, version)
            (change,) = ok(admin.post(route, json={"packages": ["rate"]}))["changes"]
            assert change["package"]["version"] == version
    assert admin.delete("/packages/rate").status_code == 204
    logged = [entry.action for entry in host.services.audit_log.list().items if entry.subject == "rate"]
    assert logged == ["package.remove", "package.upgrade", "package.add"]
