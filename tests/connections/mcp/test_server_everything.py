"""Against @modelcontextprotocol/server-everything, which keeps sessions and streams its answers."""

import re

import pytest

from tests.support.mcp_servers import connect, installed, listening
from tests.support.needs import program
from tests.support.ports import free_ports
from toolhost.accounts.caller import CLI
from toolhost.admin import mcp_servers
from toolhost.context import Context

pytestmark = pytest.mark.slow


def everything(port):
    script = installed("node_modules/@modelcontextprotocol/server-everything/dist/index.js")
    return listening([program("node"), script, "streamableHttp"], port, PORT=str(port))


@pytest.fixture(scope="module")
def url():
    with everything(*free_ports(1)) as running:
        yield running


def test_every_tool_can_be_picked_and_results_arrive(host, url):
    connect(host, url, name="all")
    listed = mcp_servers.refresh(host, CLI, "all")
    picked = mcp_servers.pick(host, CLI, "all", {tool.name: tool.version for tool in listed})
    assert [tool.spec.input_schema() for tool in picked] == [tool.definition.input_schema for tool in listed]
    assert {tool.status for tool in mcp_servers.refresh(host, CLI, "all")} == {"picked"}

    def output(name, **params):
        run = host.run(f"all_{name}", params)
        assert run.error is None
        return run.output

    assert output("get_sum", a=2, b="3") == "The sum of 2 and 3 is 5."
    assert output("get_structured_content", location="Chicago").keys() >= {"temperature", "humidity"}
    image = re.search(r"!\[image\]\((.+?)\)", output("get_tiny_image"))[1]
    assert host.services.uploads.read(image, Context()).startswith(b"\x89PNG")
    assert "](demo://" in output("get_resource_links", count=1)
    assert "plaintext resource" in output("get_resource_reference", resourceType="Text", resourceId=1)
    assert "completed" in output("trigger_long_running_operation", duration=0.2, steps=2)


def test_a_session_is_kept_for_its_caller_alone(host, url):
    connect(host, url, "toggle-simulated-logging", name="all")
    runs = [host.run("all_toggle_simulated_logging", context={"user_id": each}) for each in (1, 2, 1, 2)]
    assert [run.output.split()[0] for run in runs] == ["Started", "Started", "Stopped", "Stopped"]


def test_a_restart_costs_no_call_and_an_outage_one(host):
    (port,) = free_ports(1)
    with everything(port) as first:
        connect(host, first, "echo", name="all")
        assert host.run("all_echo", {"message": "1"}).output == "Echo: 1"
    with everything(port):
        assert host.run("all_echo", {"message": "2"}).output == "Echo: 2"
    error = host.run("all_echo", {"message": "3"}).error
    assert (error.kind, "Connection refused" in error.message) == ("connection", True)
