"""The builder of types, and the bench's form that is made from them."""

from playwright.sync_api import expect

from tests.support.scripts import store
from tests.web.panel.editor_page import open_editor

ECHO = "function invoke(params) { return params; }"
CITY = [{"name": "city", "type": "string"}]


def sent_by(editor):
    with editor.page.expect_request("**/tools/run") as sent:
        editor.run()
    return "".join(sent.value.post_data_json["arguments"].split())


def test_a_type_that_is_changed_and_changed_back_keeps_its_parts(host, panel):
    parameters = [
        {"name": "to", "type": "struct", "fields": CITY},
        {"name": "size", "type": "enum", "enum": ["s", "m"]},
        {"name": "stops", "type": "array", "item_type": {"type": "struct", "fields": CITY}},
    ]
    shared = [{"name": "Other", "fields": CITY}]
    tool = store(
        host, ECHO, parameters=parameters, structs=shared, returns={"type": "struct", "fields": CITY}
    )
    editor = open_editor(panel, tool)
    definition = editor.tab("Definition")
    types = definition.locator("#parameters > .builder > .type > .type-head select")
    for menu, other, original in (
        (types.nth(0), "string", "struct"),
        (types.nth(1), "array", "enum"),
        (definition.get_by_label("Items"), "integer", "struct"),
        (definition.get_by_label("Fields").first, "Other", ""),
        (definition.get_by_label("Return type"), "", "struct"),
    ):
        menu.select_option(value=other)
        menu.select_option(value=original)
    definition.locator("#summary").fill("Edited")
    editor.save()
    assert host.tools.get("probe").spec == tool.spec.changed(summary="Edited")


def test_the_uses_of_a_shared_struct_follow_its_name(host, panel):
    structs = [
        {"name": "Node", "fields": [{"name": "next", "type": "struct", "struct": "Node"}]},
        {"name": "Tree", "fields": CITY},
    ]
    parameters = [
        {"name": "a", "type": "struct", "struct": "Node"},
        {"name": "b", "type": "struct", "struct": "Tree"},
        {"name": "c", "type": "array", "item_type": {"type": "struct", "struct": "Node"}},
    ]
    editor = open_editor(panel, store(host, ECHO, parameters=parameters, structs=structs))
    definition = editor.tab("Definition")
    definition.get_by_label("Items").select_option("string")
    name = definition.get_by_label("Struct name").first
    name.clear()
    name.press_sequentially("Trees")
    definition.get_by_label("Items").select_option("struct")
    expect(definition.get_by_label("Fields").first).to_have_value("Trees")
    editor.save()
    spec = host.tools.get("probe").spec
    a, b, c = spec.parameters
    assert (a.struct, b.struct, c.items.struct) == ("Trees", "Tree", "Trees")
    assert spec.structs[0].fields[0].struct == "Trees"


def test_the_form_shows_what_it_sends_after_a_value_or_a_parameter_is_renamed(host, panel):
    parameters = [{"name": "size", "type": "enum", "enum": ["small", "large"]}]
    editor = open_editor(panel, store(host, ECHO, parameters=parameters))
    editor.argument("size").select_option("large")
    definition = editor.tab("Definition")
    definition.get_by_label("Allowed values").fill("small\nbig")
    expect(editor.argument("size").locator(":checked")).to_have_text("large (not allowed)")
    editor.argument("size").select_option("big")
    assert sent_by(editor) == '{"size":"big"}'

    definition.locator("#parameters").get_by_label("Name", exact=True).fill("fit")
    expect(editor.argument("size")).to_have_value("big")
    editor.argument("size").clear()
    assert sent_by(editor) == "{}"


def test_a_struct_is_filled_in_field_by_field_with_every_digit(host, panel):
    fields = [
        {"name": "id", "type": "integer"},
        {"name": "note", "type": "string", "nullable": True},
        {"name": "parent", "type": "struct", "struct": "Order"},
    ]
    parameters = [{"name": "order", "type": "struct", "struct": "Order"}]
    tool = store(
        host, "function invoke() {}", parameters=parameters, structs=[{"name": "Order", "fields": fields}]
    )
    editor = open_editor(panel, tool)
    page = editor.page
    page.get_by_role("radio", name="JSON").check()
    page.get_by_label("Arguments as JSON").fill('{"order": {"id": 1234567890123456789}}')
    page.get_by_role("radio", name="Form").check()
    expect(editor.argument("order.id")).to_have_value("1234567890123456789")
    editor.argument("order.note is null").check()
    page.get_by_role("button", name="Fill in parent").click()
    editor.argument("order.parent.parent.id").fill("9007199254740993")
    assert sent_by(editor) == (
        '{"order":{"id":1234567890123456789,"note":null,"parent":{"parent":{"id":9007199254740993}}}}'
    )
    editor.tab("Definition")
    panel.check_quality()


def test_the_builder_sets_defaults_and_bounds_that_the_bench_then_keeps_to(host, panel):
    parameters = [
        {"name": "count", "type": "integer"},
        {"name": "codes", "type": "array", "item_type": "string"},
    ]
    editor = open_editor(
        panel, store(host, "function invoke(params) { return params }", parameters=parameters)
    )
    definition = editor.tab("Definition")
    definition.get_by_role("button", name="Set a default or bounds").first.click()
    definition.get_by_label("Default").fill("5")
    definition.get_by_label("Maximum").fill("10")
    definition.get_by_role("button", name="Set bounds for each item").click()
    definition.get_by_label("Pattern").fill("(?=a)")
    panel.expect_refusal(422)
    editor.save()
    expect(editor.page.locator("#save-error")).to_contain_text("lookahead")

    definition.get_by_label("Pattern").fill("^[A-Z]+$")
    expect(editor.page.locator("#argument-fields")).to_contain_text("integer, at most 10, default 5")
    editor.run()
    expect(editor.part("output")).to_contain_text('"count": 5')
    editor.argument("codes").fill("abc")
    editor.run()
    expect(editor.result).to_contain_text("codes[0]: expected a string (matching /^[A-Z]+$/)")
    panel.check_quality()

    definition.get_by_label("Type", exact=True).first.select_option("boolean")
    editor.save()
    count = host.tools.get("probe").spec.parameters[0]
    assert (count.type, count.default, count.maximum) == ("boolean", None, None)
