from click.testing import CliRunner

from tests.support.personas import store_body
from toolhost.cli.root import root


def group(*args):
    result = CliRunner().invoke(root, ["group", *args], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stderr


def test_naming_a_tool_that_needs_approval_says_that_mcp_will_not_offer_it(host):
    store_body(host, "orders", "return 1")
    store_body(host, "refund", "return 1", requires_approval=True)
    said = "refund needs approval, so members can use it only through a persona, and not over MCP.\n"
    assert group("add", "Ops", "--tool", "*", "--tool", "orders", "--tool", "refund") == said
    assert group("set", "Ops", "--remove", "--tool", "refund") == ""
    assert group("set", "Ops", "--tool", "refund") == said
