"""The client scenarios of @modelcontextprotocol/conformance. docs/mcp.md names those left out."""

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


@pytest.mark.slow
@pytest.mark.parametrize(
    "scenario", ["initialize", "tools_call", "sse-retry", *(f"auth/{name}" for name in AUTH.split())]
)
def test_a_client_scenario(scenario, pytestconfig):
    client = shlex.join([sys.executable, "-m", "tests.support.mcp_conformance_client"])
    command = [*conformance(), "client", "--scenario", scenario, "--command", client, "--timeout", "120000"]
    suite = subprocess.run(command, cwd=pytestconfig.rootpath, capture_output=True, encoding="utf-8")
    assert suite.returncode == 0, suite.stdout + suite.stderr
    assert "0 failed, 0 warnings" in suite.stdout + suite.stderr
