from playwright.sync_api import expect

from tests.support.libraries import add, tax
from tests.support.npm_registry import npm_registry
from tests.support.scripts import store
from tests.web.panel.editor_page import LibraryEditor, open_editor

ECHO = "function invoke(params) { return params; }"
CITY = {"name": "city", "type": "string", "required": True}
HONEST = [
    "function invoke(p) { total = 0; let x = 1; x = 'a';\nconst o = {}; o.more = p.unknown; return total }",
    "const context = {}; var index = 010; function invoke() { with (Math) return PI * '2' }",
    "import { gross } from 'lib/tax'; export default ({ net }) => gross(net, 'spare')",
    "const index: number[] = []; const list = []; list.push(1); function invoke(p) { return p.any }",
    "const seen = new Map<string, number>(); export default () => seen.size",
    "const tax = require('lib/tax');\ntry { tax.gross(1 as number) } catch (e) { console.log(e.message) }",
    "const page: Response = await fetch('https://example.com');\nexport default () => page.json()",
]


def test_types_are_checked_in_typescript_and_honest_javascript_is_left_alone(host, panel):
    add(host, "tax", tax(19))
    editor = open_editor(panel, store(host, ECHO, parameters=[CITY]))
    status = editor.page.locator("#syntax")
    wrong = [
        ("export function invoke(params: Params) { return params.town }", "'town' does not exist"),
        ("import { gross } from 'lib/tax'; const n: string = gross(1)", "'number' is not assignable"),
        ("import { net } from 'lib/tax'; export default net", "no exported member 'net'"),
        ("// @ts-check\nfunction invoke() { return storage.nothing() }", "'nothing' does not exist"),
    ]
    for position, honest in enumerate(HONEST):
        script, message = wrong[position % len(wrong)]
        editor.write(script)
        expect(status).to_contain_text(message)
        editor.write(honest)
        expect(status).to_be_empty()


def test_a_module_completes_its_parameters_and_what_it_imports(host, panel):
    add(host, "rates", tax(19))
    add(host, "tax", "export * from 'lib/rates'")
    editor = open_editor(panel, store(host, "import { nothing } from 'lib/tax'", parameters=[CITY]))
    page = editor.page
    expect(page.locator("#syntax")).to_contain_text("no exported member")
    for script, typed, offered in (
        ("import * as tax from 'lib/tax'; tax", ".", "gross"),
        ("import path from 'node:path'; path", ".", "basename"),
        ("import { gross } from ", "'", "lib/rates"),
        ("export function invoke(p) { p", ".", "city"),
        ("export default async function invoke(p) { p", ".", "city"),
        ("export default (p) => p", ".", "city"),
    ):
        editor.write(script)
        page.keyboard.type(typed)
        expect(page.locator(".suggest-widget.visible").get_by_text(offered, exact=True).first).to_be_visible()
        page.keyboard.press("Escape")


def test_a_definition_opens_its_library_and_a_missing_one_can_be_started(host, panel):
    add(host, "tax", f"// VAT\n{tax(19)}")
    editor = open_editor(panel, store(host, ECHO))
    page = editor.page
    editor.write("import { gross, net } from 'lib/tax'; import 'lib/dates'; gross")
    # Only a language service that has read the library can say so.
    expect(page.locator("#syntax")).to_contain_text("no exported member 'net'")
    expect(page.locator("#unknown-imports")).to_contain_text("There is no library lib/dates.")
    with page.expect_popup() as opened:
        page.keyboard.press("F12")
    expect(opened.value.locator(".active-line-number")).to_have_text("2")

    with page.expect_popup() as opened:
        page.get_by_role("link", name="Create lib/dates").click()
    LibraryEditor(opened.value).save()
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(page.locator("#unknown-imports")).to_be_empty()


def test_a_package_has_its_types_and_an_unknown_one_is_added_with_a_click(host, panel, tmp_path, monkeypatch):
    script = "import { z } from 'zod'\nimport 'node:path'\nconst n: number = z.string().parse('')"
    editor = open_editor(panel, store(host, script))
    page, status = editor.page, editor.page.locator("#syntax")
    expect(status).to_contain_text("Line 3: Type 'string' is not assignable")

    with npm_registry(tmp_path / "npm", monkeypatch) as registry:
        files = {"index.js": "exports.shout = () => 'HI'", "index.d.ts": "export function shout(): boolean"}
        registry.publish("shouter", files)
        editor.write("import { shout } from 'shouter'\nimport 'fs'\nexport default (): number => shout()")
        notices = page.locator("#unknown-imports")
        expect(notices).to_contain_text("node:fs is not available")
        notices.get_by_role("button").click()
        expect(status).to_contain_text("'boolean' is not assignable")
    expect(notices).not_to_contain_text("shouter")
    panel.check_quality()
    assert "shouter" in host.modules.packages.all()
