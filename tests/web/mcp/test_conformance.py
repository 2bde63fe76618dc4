"""The server scenarios of @modelcontextprotocol/conformance. docs/mcp.md names those left out."""

import subprocess

import pytest

from tests.support.api import new_key
from tests.support.mcp_servers import conformance
from tests.support.pictures import as_base64, picture
from tests.support.scripts import store

TOOLS = {
    "test_simple_text": "return 'Some text.'",
    "test_image_content": f"return upload.create('dot.png', '{as_base64(picture())}')",
    "test_error_handling": "throw new Error('It failed.')",
    "test_tool_with_progress": "for (const n of [0, 50, 100]) { chain.streamCustomRaw(`${n}%`); sleep(50) }",
}
SCENARIOS = """
    server-initialize ping tools-list tools-call-simple-text tools-call-image tools-call-error
    tools-call-with-progress server-sse-multiple-streams dns-rebinding-protection
"""


@pytest.mark.slow
@pytest.mark.parametrize("scenario", SCENARIOS.split())
def test_a_server_scenario(scenario, app, host, site_url, tmp_path):
    for name, body in TOOLS.items():
        store(host, f"function invoke() {{ {body} }}", name)
    # The suite has no way to send a key.
    key, inner = {"HTTP_AUTHORIZATION": f"Bearer {new_key(host).key}"}, app.wsgi_app
    app.wsgi_app = lambda environ, start_response: inner(environ | key, start_response)

    command = [*conformance(), "server", "--url", f"{site_url}/mcp", "--scenario", scenario]
    suite = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert suite.returncode == 0, suite.stdout + suite.stderr
    assert "0 failed, 0 warnings" in suite.stdout + suite.stderr, suite.stdout
