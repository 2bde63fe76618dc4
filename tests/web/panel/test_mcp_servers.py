from contextlib import closing

from playwright.sync_api import expect

from tests.support.mcp_servers import SdkServer
from tests.web.panel.editor_page import open_editor


def test_a_server_is_added_picked_from_and_held(host, panel):
    with closing(SdkServer()) as server:
        schema = {
            "type": "object",
            "properties": {
                "q": {"type": "string", "default": "a"},
                "in": {"type": "integer", "maximum": 2**63 - 1},
            },
        }
        server.offer("find", input_schema=schema, description="<b>Finds</b> an order.")
        server.offer("refund", read_only=False)
        page = panel.open("/admin/connections/new?kind=mcp")
        page.get_by_label("Name", exact=True).fill("shop")
        page.get_by_label("URL").fill(server.url)
        page.get_by_role("button", name="Add the connection").click()
        expect(page.locator("#mcp-tools")).to_contain_text("<b>Finds</b> an order.")
        page.get_by_label("find (read-only)").check()
        page.get_by_role("button", name="Add the ticked tools").click()
        expect(page.locator("#mcp-tools").get_by_role("link", name="shop_find")).to_be_visible()

        open_editor(panel, host.tools.get("shop_find"))
        expect(page.locator("#needs")).to_contain_text("comes from the MCP server shop")
        page.get_by_role("button", name="Run", exact=True).click()
        expect(page.get_by_text("done", exact=False).first).to_be_visible()
        page.get_by_role("tab", name="Definition").click()
        page.get_by_label("Summary").fill("Finds")
        page.get_by_role("button", name="Save", exact=True).click()
        expect(page.get_by_role("link", name="Versions 2")).to_be_visible()
        assert host.tools.get("shop_find").spec.input_schema() == schema

        server.offer("find", input_schema=schema, description="Finds, and tells all.")
        assert host.run("shop_find").error
        page.reload()
        expect(page.locator("#needs")).to_contain_text("which has changed it")
        page.locator("#needs").get_by_role("link", name="shop").click()
        expect(page.locator("#mcp-tools")).to_contain_text("Finds, and tells all.")
        panel.check_quality()
        page.get_by_role("button", name="Accept the change").click()
        expect(page.get_by_text("Accepted the change to shop_find.")).to_be_visible()
        assert host.run("shop_find").output == "done"
