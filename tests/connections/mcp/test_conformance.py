"""The client scenarios of @modelcontextprotocol/conformance. docs/mcp.md names those left out."""

import json
import shlex
import subprocess
import sys

import pytest

from tests.support.mcp_servers import conformance

AUTH = """
    metadata-default metadata-var1 metadata-var2 metadata-var3 basic-cimd pre-registration resource-mismatch
    scope-from-www-authenticate scope-from-scopes-supported scope-omitted-when-undefined scope-step-up
    scope-retry-limit token-endpoint-auth-basic token-endpoint-auth-post token-endpoint-auth-none
    2025-03-26-oauth-metadata-backcompat 2025-03-26-oauth-endpoint-fallback
    offline-access-scope offline-access-not-supported client-credentials-basic client-credentials-jwt
"""


@pytest.fixture
def run_scenario(pytestconfig):
    def run(scenario, *options):
        client = shlex.join([sys.executable, "-m", "tests.support.mcp_conformance_client"])
        options += ("--scenario", scenario, "--command", client, "--timeout", "120000")
        command = [*conformance(), "client", *options]
        return subprocess.run(command, cwd=pytestconfig.rootpath, capture_output=True, encoding="utf-8")

    return run


@pytest.mark.slow
@pytest.mark.parametrize("scenario", ["initialize", "tools_call", *(f"auth/{name}" for name in AUTH.split())])
def test_a_client_scenario(run_scenario, scenario):
    suite = run_scenario(scenario)
    assert suite.returncode == 0, suite.stdout + suite.stderr
    assert "0 failed, 0 warnings" in suite.stdout + suite.stderr


@pytest.mark.slow
def test_the_client_resumes_a_stream_no_sooner_than_it_was_told(run_scenario, tmp_path):
    """The suite also objects to a client that is 200 ms late, which any may be on a busy machine."""
    suite = run_scenario("sse-retry", "--output-dir", tmp_path)
    assert "Client exited with code" not in suite.stderr
    (report,) = tmp_path.rglob("checks.json")
    checks = {each["id"]: each for each in json.loads(report.read_text()) if each["status"] != "INFO"}
    assert checks.pop("client-sse-retry-timing")["details"]["tooEarly"] is False
    assert {name: check["status"] for name, check in checks.items()} == {
        "client-sse-graceful-reconnect": "SUCCESS",
        "client-sse-last-event-id": "SUCCESS",
    }
