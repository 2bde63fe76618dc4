import json
from typing import get_args

import pytest
from playwright.sync_api import expect

from tests.support.community import built_in  # noqa: F401
from tests.support.scripts import spec_of, store
from tests.web.panel.editor_page import Editor, open_editor
from toolhost.tools.presets import PRESETS
from toolhost.tools.run_history import RunFilter
from toolhost.tools.types.model import TypeName
from toolhost.web.panel.pages.tools.examples import example_arguments
from toolhost.web.panel.pages.tools.hints import hints_on

WHO = """function invoke() {
  return [context.username, context.topic_id, context.channel_id, context.feature_name];
}"""


def draft_of(tool, **fields):
    return {"tool_id": tool.id, "spec": tool.spec.model_dump(mode="json"), **fields}


def bench(client, tool, **fields):
    return client.post("/admin/tools/run", json=draft_of(tool, **{"arguments": "{}", **fields}))


def newest_run(host):
    return host.runs.get(host.history.search(RunFilter()).items[0].id)


def test_writes_are_simulated_until_they_are_switched_on(host, client):
    tool = store(host, 'function invoke() { return storage.increment("runs"); }')
    assert ">simulated<" in bench(client, tool).json["html"]
    assert host.run("probe").output == 1
    assert ">simulated<" not in bench(client, tool, real_writes=True).json["html"]
    assert host.run("probe").output == 3


def test_the_context_picker_finds_a_post_and_any_entry_point_runs(host, panel, built_in):  # noqa: F811
    editor = open_editor(panel, store(host, WHO + "\nfunction customSystemMessage() { return 'Be brief.'; }"))
    page = editor.page
    page.locator("#context > summary").click()
    page.get_by_label("Place").select_option("post")
    page.get_by_label("Post", exact=True).fill("budget")
    expect(page.locator("#post_id-options option")).to_have_count(1)
    page.get_by_label("Post", exact=True).fill(page.locator("#post_id-options option").get_attribute("value"))
    page.get_by_label("Other keys").fill('{"feature_name": "triage"}')
    editor.run()
    assert newest_run(host).output == ["bob", built_in.restricted.topic_id, None, "triage"]
    panel.check_quality()

    editor.tab("Model view").get_by_role("button", name="Show it").click()
    expect(editor.part("output")).to_contain_text("Be brief.")
    page.get_by_label("Entry point").select_option("customContext")
    editor.run()
    expect(editor.part("output")).to_contain_text("Nothing is added to the prompt")


def test_a_chat_message_brings_its_channel_and_its_author(host, client, built_in):  # noqa: F811
    channel = built_in.setup.add_channel("Lobby", category="General")
    message = built_in.chat(built_in.carol, channel.id, "Hello")
    assert client.get(f"/admin/tools/contexts/message_id?channel={channel.id}").json == [
        [message.id, "carol: Hello"]
    ]
    bench(client, store(host, WHO), context={"channel_id": channel.id, "message_id": message.id})
    assert newest_run(host).output == ["carol", None, channel.id, "bot"]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"context": {"post_id": 999}}, "no post with the id 999"),
        ({"context": {"channel_id": 999}}, "no chat channel with the id 999"),
        ({"context": {"more": {"user_id": "x"}}}, "User id"),
        (
            {"spec": {"script": "1", "parameters": [{"name": "a", "type": "enum"}]}},
            "an enum needs its values",
        ),
        ({"tool_id": 10**30}, "No tool has the id"),
    ],
)
def test_a_run_that_cannot_start_names_the_cause(host, client, fields, cause):
    response = bench(client, store(host, WHO), **fields)
    assert response.status_code in (404, 422)
    assert cause in response.json["error"]["message"]


def test_raw_json_reaches_the_script_without_rounding(host, panel):
    tool = store(
        host, "function invoke(params) { return params.id; }", parameters=[{"name": "id", "type": "string"}]
    )
    editor = open_editor(panel, tool)
    editor.page.get_by_role("radio", name="JSON").check()
    editor.page.get_by_label("Arguments as JSON").fill('{"id": 1234567890123456789}')
    editor.run()
    expect(editor.part("output")).to_contain_text("1234567890123456789")


def test_a_simulated_upload_is_drawn_in_the_custom_raw(panel):
    editor = Editor(panel.open("/admin/tools/new?preset=bar_chart"))
    editor.run()
    expect(editor.part("custom-raw").get_by_role("img")).to_have_js_property("naturalWidth", 640)


def test_a_limit_that_ends_a_run_fills_its_gauge(host, client):
    html = bench(client, store(host, "function invoke() { for (;;); }", limits={"cpu_ms": 50})).json["html"]
    assert "<b>50 ms</b> / 50 ms" in html


def test_a_huge_trace_makes_a_bounded_page(host, client):
    script = """function invoke() {
      for (let i = 0; i < 150; i++) storage.set("key", "x".repeat(30000));
      return "word ".repeat(400000);
    }"""
    answer = bench(client, store(host, script)).json
    assert answer["error"] is None
    assert "more characters" in answer["html"]
    assert len(answer["html"]) < 1_200_000


def test_a_changed_result_is_accepted_and_a_test_is_deleted(host, panel):
    tool = store(host, "function invoke() { return 1; }")
    host.tests.keep(tool.id, host.run("probe"), author="ada")
    editor = open_editor(panel, tool)
    editor.write("function invoke() { return 2; }")
    tests = editor.tab("Saved tests")
    tests.get_by_role("button", name="Accept the new result").click()
    tests.get_by_text("Passes").click()
    tests.get_by_role("button", name="Delete").click()
    editor.page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(tests).to_contain_text("No saved tests")
    assert host.tests.of(tool.id) == []


def test_bindings_made_elsewhere_are_kept_and_never_silently_replaced(host, client):
    tool, vault = store(host, WHO, secret_contracts=[{"alias": "key"}]), host.services.vault
    for name in ("mine", "theirs"):
        vault.set(name, f"value of {name}")
    vault.bind(tool.id, "key", "theirs")
    assert client.post("/admin/tools/save", json=draft_of(tool, base_version=1)).status_code == 200
    rebinding = draft_of(tool, base_version=1, secret_bindings={"key": "mine"})
    assert client.post("/admin/tools/save", json=rebinding).status_code == 409
    assert vault.bindings(tool.id) == {"key": "theirs"}


def test_a_refused_binding_leaves_the_script_unsaved_too(host, client):
    tool = store(host, WHO, secret_contracts=[{"alias": "key"}])
    draft = draft_of(tool, base_version=1, secret_bindings={"key": "deleted"})
    draft["spec"]["script"] = "function invoke() {}"
    assert "Secrets page" in client.post("/admin/tools/save", json=draft).json["error"]["message"]
    assert host.tools.get("probe").version == 1


def test_vague_names_and_descriptions_get_hints_and_the_presets_get_none():
    vague = spec_of(
        "1", "doStuff2", description="Does stuff.", parameters=[{"name": "data", "type": "string"}]
    )
    assert len(hints_on(vague)) == 4
    assert [hint for preset in PRESETS for hint in hints_on(preset.spec)] == []


def test_example_arguments_fit_every_type():
    parts = {
        "enum": {"enum": ["a"]},
        "struct": {"fields": [{"name": "n", "type": "number", "required": True}]},
    }
    parameters = [
        {"name": kind, "type": kind, "required": True, **parts.get(kind, {})} for kind in get_args(TypeName)
    ]
    spec = spec_of("1", parameters=parameters)
    assert spec.check_arguments(json.dumps(example_arguments(spec))).keys() == set(get_args(TypeName))


def test_the_trace_of_a_failing_test_shows_how_it_differs_from_what_is_expected(host, panel):
    tool = store(host, "function invoke() { return 1; }")
    host.tests.keep(tool.id, host.run("probe"), author="ada")
    editor = open_editor(panel, tool)
    editor.write("function invoke() { return 2; }")
    editor.tab("Saved tests").get_by_role("button", name="Trace").click()
    expect(editor.result).to_contain_text("The test “No arguments” fails.")
    expect(editor.result.locator("[data-difference=output] pre")).to_have_text(["-1", "+2"])

    editor.write("function invoke() { return 1; }")
    editor.result.get_by_role("button", name="Run the test again").click()
    expect(editor.result).to_contain_text("The test “No arguments” passes.")


def test_the_bench_takes_a_file(panel, host):
    tool = store(host, "const invoke = () => upload.getText(context.attachments[0].id)")
    page = panel.open(f"/admin/tools/{tool.id}")
    page.locator("#bench input[type=file]").set_input_files(
        {"name": "a.txt", "mimeType": "text/plain", "buffer": b"From the file"}
    )
    page.locator("#run").click()
    expect(page.locator("#result")).to_contain_text("From the file")
