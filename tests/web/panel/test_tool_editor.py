from playwright.sync_api import expect

from tests.support.browser import PASSWORD
from tests.support.embeddings import use_endpoint
from tests.support.exports import entry_of
from tests.support.scripts import store
from tests.web.panel.editor_page import Editor, open_editor
from toolhost.tools.types.model import ValueType
from toolhost.web.panel.formats import pretty_json

ECHO = "function invoke(params) { return params; }"


def test_the_editor_completes_bindings_and_params_and_shows_syntax_errors(host, panel):
    address = {"name": "address", "type": "struct", "fields": [{"name": "postcode", "type": "string"}]}
    editor = open_editor(panel, store(host, ECHO, parameters=[address]))
    page = editor.page
    suggestions = page.locator(".suggest-widget")

    editor.write("function invoke(params) {\n  ")
    for typed, offered in (("params.", "address"), ("address.", "postcode"), ("postcode.", "charAt")):
        page.keyboard.type(typed)
        expect(suggestions).to_contain_text(offered)
        page.keyboard.press("Escape")
    expect(page.locator("#syntax")).to_contain_text("Line 2")

    editor.write("function invoke() { storage")
    page.keyboard.type(".incr")
    expect(page.locator(".suggest-details")).to_contain_text("Adds")
    page.keyboard.type("ement(")
    expect(page.locator(".parameter-hints-widget .docs")).to_contain_text("Adds")

    editor.write(ECHO)
    expect(page.locator("#syntax")).to_be_empty()


def test_parameters_are_completed_however_invoke_takes_them(host, panel):
    address = {"name": "address", "type": "struct", "fields": [{"name": "postcode", "type": "string"}]}
    editor = open_editor(panel, store(host, ECHO, parameters=[address]))
    page = editor.page
    for script, typed, offered in (
        ("function invoke(p) { p", ".", "address"),
        ("async function invoke({ address }) { address", ".", "postcode"),
        ("const invoke = async (args) => args", ".", "address"),
        ("function invoke({", "ad", "address"),
    ):
        editor.write(script)
        page.keyboard.type(typed)
        expect(page.locator(".suggest-widget.visible").get_by_text(offered, exact=True).first).to_be_visible()
        page.keyboard.press("Escape")

    editor.write("function invoke(p) { return 1; } function details() {}")
    expect(page.locator("#syntax")).to_be_empty()


def test_parameters_are_reordered(host, panel):
    tool = store(host, ECHO, parameters=[{"name": name, "type": "string"} for name in "abc"])
    editor = open_editor(panel, tool)
    editor.tab("Definition").get_by_role("button", name="Move parameter up").last.click()
    editor.page.keyboard.press("Enter")
    expect(editor.page.locator("#argument-fields label .mono")).to_have_text(["c", "a", "b"])
    editor.save()
    assert [each.name for each in host.tools.get("probe").spec.parameters] == ["c", "a", "b"]


def test_the_builder_declares_nested_types_that_the_bench_then_asks_for(host, panel):
    editor = open_editor(panel, store(host, ECHO))
    page, definition = editor.page, editor.tab("Definition")

    def add(button, name, kind):
        button.click()
        page.keyboard.type(name)
        page.keyboard.press("Tab")
        page.locator(":focus").select_option(kind)

    definition.get_by_role("button", name="Add struct").click()
    page.keyboard.type("Line")
    page.locator("#structs").get_by_label("Name", exact=True).fill("sku")
    add(page.locator("#structs").get_by_role("button", name="Add field"), "count", "integer")
    add_parameter = definition.get_by_role("button", name="Add parameter")
    add(add_parameter, "size", "enum")
    definition.get_by_label("Allowed values").fill("small\nlarge, wide\n")
    add(add_parameter, "lines", "array")
    definition.get_by_label("Items").select_option("struct")
    definition.get_by_label("Fields").select_option("Line")
    add(add_parameter, "gift", "boolean")
    add(add_parameter, "mistake", "color")
    definition.get_by_role("button", name="Remove parameter").last.click()
    definition.get_by_role("combobox", name="Return type").select_option("json")

    editor.argument("size").select_option("large, wide")
    editor.argument("lines").get_by_role("button", name="Add item").click()
    editor.argument("lines.sku").fill("A1")
    editor.argument("lines.count").fill("2")
    editor.argument("gift").select_option("false")
    editor.run()
    expected = {"size": "large, wide", "lines": [{"sku": "A1", "count": 2}], "gift": False}
    expect(editor.part("output").locator("pre")).to_have_text(pretty_json(expected))
    panel.check_quality()

    editor.save()
    spec = host.tools.get("probe").spec
    assert [parameter.name for parameter in spec.parameters] == ["size", "lines", "gift"]
    assert spec.parameters[1].items == ValueType(type="struct", struct="Line")
    assert spec.returns.type == "json"


def test_access_settings_are_saved_and_a_tool_is_disabled_exported_and_deleted(host, panel):
    editor = open_editor(panel, store(host, ECHO))
    page, access = editor.page, editor.tab("Access")
    access.get_by_label("Needs approval").check()
    access.get_by_label("Forum admin").check()
    access.get_by_label("Allowed hosts").fill("API.example.com\n\n")
    access.get_by_label("CPU time").fill("500")
    editor.save()
    expect(page.locator("#unsaved")).to_be_hidden()
    spec = host.tools.get("probe").spec
    assert (spec.requires_approval, spec.grants) == (True, ("forum_admin",))
    assert (spec.allowed_hosts, spec.limits.cpu_ms) == (("api.example.com",), 500)

    page.get_by_role("button", name="More actions").click()
    panel.check_quality()
    with page.expect_download() as download:
        page.get_by_role("link", name="Export").click()
    assert download.value.suggested_filename == "probe.tool.json"
    page.get_by_role("button", name="Disable").click()
    expect(page.locator("#tool-heading")).to_contain_text("Disabled")
    assert not host.tools.get("probe").enabled

    page.get_by_role("button", name="More actions").click()
    page.get_by_role("button", name="Delete").click()
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(page.get_by_text("Deleted probe.")).to_be_visible()
    assert host.tools.list().items == []


def test_a_document_is_attached_and_searched(host, panel, web_server):
    use_endpoint(host.services.index, web_server)
    tool = store(host, 'function invoke() { return index.search("automobile")[0].fragment; }')
    editor = open_editor(panel, tool)
    documents = editor.tab("Documents")
    panel.expect_refusal(422)
    files = {"cars.md": b"A car needs fuel.", "cats.txt": b"A cat needs milk.", "photo.png": b"png"}
    documents.get_by_label("Drop files here").set_input_files(
        [{"name": name, "mimeType": "text/plain", "buffer": data} for name, data in files.items()]
    )
    expect(documents.get_by_role("alert")).to_contain_text("photo.png is not of a supported type")
    expect(documents.get_by_role("row", name="cars.md")).to_contain_text("Indexing")
    panel.expect_refusal(503)
    editor.page.route("**/documents", lambda route: route.fulfill(status=503))
    expect(documents.get_by_role("status")).to_contain_text("status 503")
    host.services.index.wait(tool.id, "cars.md")
    editor.page.unroute("**/documents")
    expect(documents.get_by_role("row", name="cars.md")).to_contain_text("Ready")

    documents.get_by_label("Search the documents").fill("automobile")
    editor.page.keyboard.press("Enter")
    expect(documents.locator(".hit").first).to_contain_text("A car needs fuel.")
    editor.run()
    expect(editor.part("output")).to_contain_text("A car needs fuel.")
    panel.check_quality()

    documents.get_by_role("row", name="cats.txt").get_by_role("button", name="Delete").click()
    editor.page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(documents.get_by_role("row", name="cats.txt")).to_have_count(0)


def test_an_import_is_previewed_before_it_replaces_a_tool(host, panel):
    store(host, ECHO, "echo")
    entry = entry_of(script="function invoke() { return discourse.createStagedUser({}); }")
    page = panel.open("/admin/tools/import")
    file = {"name": "echo.json", "mimeType": "application/json", "buffer": b"{oops"}
    panel.expect_refusal(422)
    page.get_by_label("Drop export files").set_input_files(file)
    expect(page.get_by_role("alert")).to_contain_text("echo.json is not valid JSON")

    page.get_by_label("Drop export files").set_input_files(
        file | {"buffer": pretty_json({"ai_tool": entry}).encode()}
    )
    expect(page.locator("#report")).to_contain_text("appears to need the forum_admin grant")
    assert host.tools.get("echo").version == 1
    panel.check_quality()

    page.get_by_label("Forum admin").check()
    page.get_by_role("button", name="Import and replace").click()
    page.get_by_role("link", name="Open").click()
    expect(Editor(page).code).to_contain_text("createStagedUser")
    assert host.tools.get("echo").spec.grants == ("forum_admin",)


def test_text_from_scripts_and_admins_never_runs_as_html(host, panel):
    html = "<img src=x onerror=alert(1)></script><i id=injected>"
    script = f"""function invoke() {{
      console.log({html!r}); chain.setCustomRaw({html!r}); storage.get({html!r});
      return {{ [{html!r}]: {html!r} }};
    }}
    function details() {{ return "<b>Bold</b><img src='https://example.com/a.png'>" + {html!r}; }}"""
    parameter = {"name": html, "type": "string", "description": html}
    editor = open_editor(panel, store(host, script, name=html, summary=html, parameters=[parameter]))
    editor.run()
    for part in ("output", "console", "custom-raw", "calls"):
        expect(editor.part(part)).to_contain_text(html)
    expect(editor.part("details").locator("b")).to_have_text("Bold")
    expect(editor.tab("Model view")).to_contain_text(html)
    expect(editor.page.locator("#injected, main img")).to_have_count(0)
    expect(panel.open("/admin/tools").get_by_role("link", name=html)).to_be_visible()


def test_a_read_only_account_reads_a_tool_and_is_offered_no_change(host, visitor):
    host.services.admins.create("ada", PASSWORD)
    host.services.admins.create("rita", PASSWORD, "read_only")
    tool = store(host, ECHO, secret_contracts=[{"alias": "key"}])
    visitor.sign_in("rita")
    editor = open_editor(visitor, tool)
    expect(editor.tab("Definition").locator("#name")).to_be_disabled()
    expect(editor.tab("Access").get_by_label("Alias", exact=True)).to_be_disabled()
    expect(editor.tab("Documents")).to_contain_text("no documents")
    expect(editor.tab("Use it")).to_contain_text("toolhost run probe")
    expect(editor.tab("Model view")).to_contain_text("tells a model little")
    expect(editor.page.locator("#save, #run")).to_have_count(0)
    visitor.check_quality()
