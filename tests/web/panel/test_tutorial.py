"""Follows docs/tutorial.md against `toolhost serve`. What is typed and expected is the page's own."""

import json
import os
import re
import subprocess
import sysconfig

import pytest
from playwright.sync_api import expect

from tests.support.browser import PASSWORD
from tests.support.manual import code_blocks, section
from tests.support.model_servers import OpenAIServer, call
from tests.support.needs import program
from tests.support.server import Server
from tests.support.waiting import wait_until
from tests.web.panel.editor_page import Editor


@pytest.fixture
def server(home):
    with Server() as server:
        yield server


@pytest.fixture
def site_url(server):
    return server.url


def step(heading):
    return section("tutorial.md", heading)


def click(page, text, *names):
    """Each must be a link or a button that the step names in bold."""
    for name in names:
        assert f"**{name}**" in text
        label = re.compile(rf"^\s*{name}\b")
        page.get_by_role("link", name=label).or_(page.get_by_role("button", name=label)).first.click()


def shell(commands):
    path = f"{sysconfig.get_path('scripts')}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "no_proxy": "*"}
    done = subprocess.run([program("sh"), "-ec", commands], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_tutorial_works_as_written(server, visitor):
    page = visitor.page
    run_a_preset(page, server)
    editor = write_a_tool(page)
    fix_the_bug_and_keep_a_test(editor)
    call_it_from_outside(page, server)
    with OpenAIServer() as model:
        give_it_to_a_persona(page, model)


def run_a_preset(page, server):
    page.goto(wait_until(lambda: re.search(r"link: (\S+)\n", server.output))[1])
    page.get_by_label("Username").fill("ada")
    page.get_by_label("Password").fill(PASSWORD)
    click(page, step("1. Start the server"), "Create admin")
    click(page, step("2. Run a preset"), "Meeting time")
    editor = Editor(page)
    page.locator("#bench").get_by_role("button", name="Run").click()
    expect(editor.part("output")).to_contain_text("Asia/Tokyo")


def write_a_tool(page):
    text = step("3. Write a tool")
    click(page, text, "Tools", "Blank tool")
    editor = Editor(page)
    definition = editor.tab("Definition")
    tables = text.split("| Parameter field |")
    for table, form in zip(tables, (definition, definition.locator("#parameters")), strict=True):
        for label, value in re.findall(r"\| (\w+) \| `(.+)` \|", table):
            form.get_by_label(label, exact=True).first.fill(value)
    editor.write(*code_blocks(text))
    return editor


def fix_the_bug_and_keep_a_test(editor):
    (script,), text = code_blocks(step("3. Write a tool")), step("4. Find the bug and fix it")
    error, output = code_blocks(text)
    editor.argument("text").fill(re.search(r"Type `(.+?)`", text)[1])
    editor.run()
    expect(editor.result).to_contain_text(error)
    expect(editor.result.get_by_role("button", name=re.search(r"line \d+", text)[0])).to_be_visible()

    editor.write(script.replace(*re.search(r"Change `(.+?)` to `(.+?)`", text).groups()))
    editor.run()
    expect(editor.part("output")).to_contain_text(output)
    click(editor.page, step("5. Keep a test"), "Save as test")
    expect(editor.page.get_by_role("tab", name="Saved tests")).to_contain_text("1 passing")


def call_it_from_outside(page, server):
    (session,) = code_blocks(step("6. Call it from a shell"))
    for exchange in session.split("$ ")[1:]:
        command, _, printed = exchange.partition("\n")
        assert shell(command) == printed

    program("curl")
    text = step("7. Call it over HTTP")
    commands, addresses = re.subn(r"http://[^/]+", server.url, *code_blocks(text))
    assert addresses == 1
    assert json.loads(shell(commands))["output"] == json.loads(re.search(r"`output` is `(.+?)`", text)[1])
    page.get_by_role("navigation", name="Main").get_by_role("link", name="Runs").click()
    for source in ("Bench", "CLI", "REST"):
        expect(page.get_by_role("row", name=f"reading_time OK {source}")).to_be_visible()


def give_it_to_a_persona(page, model):
    text = step("8. Give it to a persona")
    model_name, persona_name = re.findall(r"Name it `(.+?)`", text)
    model.will_pass_the_test()
    model.will(call("reading_time", text="To be or not to be"), "Two seconds.")
    click(page, text, "Models", "New model")
    page.get_by_label("Name", exact=True).fill(model_name)
    page.get_by_label("Model id").fill("scripted")
    page.get_by_label("Base URL").fill(model.base_url)
    click(page, text, "Test the connection")
    expect(page.locator("#tested")).to_contain_text("called a tool")
    click(page, text, "Add the model")
    expect(page.get_by_role("row", name=model_name)).to_contain_text("Default")

    click(page, text, "Personas", "New persona")
    page.get_by_label("Name", exact=True).fill(persona_name)
    page.get_by_role("tab", name="Tools").click()
    attach = page.get_by_role("button", name="Attach Reading time")
    expect(attach).to_be_in_viewport()
    attach.click()
    (question,) = code_blocks(text)
    page.get_by_label("Message", exact=True).fill(question.strip())
    click(page, text, "Save and send")
    expect(page.locator("[data-status=done]")).to_contain_text("Two seconds.")
    assert [json.loads(result) for result in model.results()] == [{"words": 6, "seconds": 2}]
    page.locator(".tool-call summary").first.click()
    expect(page.locator(".tool-call")).to_contain_text('"text": "To be or not to be"')
