import json

import pytest

from tests.support.openapi_files import file_of
from tests.support.scripts import cli


@pytest.mark.slow
def test_operations_are_listed_then_made_into_tools_that_reach_a_private_api(
    host, web_server, tmp_path, monkeypatch
):
    monkeypatch.delenv("TOOLHOST_PRIVATE_HOSTS")
    web_server.on(
        "/things", lambda request: {"known": request.headers["Authorization"] == "Bearer s3cret-key"}
    )
    host.services.vault.set("token", "s3cret-key")
    (file := tmp_path / "api.json").write_bytes(file_of({"summary": "List things"}, "get"))
    listing = cli("openapi", file).stdout
    assert (
        listing.splitlines()[1].split() == ["act", "GET", "/things", "List", "things"] and "--auth" in listing
    )

    options = ["--base-url", web_server.url, "--auth", "bearer", "--secret", "auth:token", "--allow-private"]
    assert cli("openapi", file, "act", *options, "--tag", "shop").stdout == "Created tool act\n"
    assert json.loads(cli("run", "act").stdout) == {"known": True}
    assert host.tools.get("act").spec.tags == ("shop",)
