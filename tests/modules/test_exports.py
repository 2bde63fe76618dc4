"""What an importer sees of a library is what Node shows of the same module."""

import json
import subprocess

from tests.support.libraries import add
from tests.support.needs import program
from tests.support.scripts import run_script

MODULES = {
    "several-names": "export const a = 1, b = a + 1; export var c, d = 4",
    "patterns": "const n = 9; export const { a, b: [c, , d = n], ...e } = { a: 1, b: [2], f: 3 }, g = 4",
    "swapped": "export let a = 1, b = 2; export function act() { [a, b] = [b, a] }",
    "unpacked": "let a = 1; export { a }; export function act() { ({ a } = { a: 5 }) }",
    "loop-variable": "let a = 1; export { a }; export function act() { for (a of [7]); }",
    "counted-text": "let a = '1'; export { a as b }; export const act = () => a++",
    "constant": "export const a = 1; export function act() { try { a = 2 } catch (e) { return e.name } }",
    "listed-first": "export {\n  a,\n  b as default,\n}\nconst a = 1, b = 2",
    "quoted-name": "const a = 1; export { a as 'x \"y\"' }",
    "label": "export const a = 1; export function act() { a: for (;;) break a; return a }",
    "no-semicolons": "let a = 1\nexport { a }\n[a] = [2]\nexport const b = '😀'\nexport class C {}",
    "passed-on": "export { a }; import { a } from './swapped'; export * from './patterns'",
    "nothing": "export {}",
    "top-this": """class A { a = this; static b = this; [typeof this]() {} static { A.c = this } }
        export const act = () => [typeof this,
          typeof new A().a, A.b.name, A.c.name, 'undefined' in A.prototype]""",
    "receiver": """export function self() { return typeof this }
        export const bare = Object.setPrototypeOf(() => 'bare', null); export default self""",
    "calls": """import whole, { self, bare } from './receiver'; import * as all from './receiver'
        const seen = []
        self``
        export const act = () => [self``, self?.(), (self)(), whole(), whole``, bare(), all.self(), seen]""",
    "shadowed": """import { a, b } from './several-names'
        function hoisted() { { var a = 'var' } return a }
        const parameter = (c = b, { a } = { a: 'own' }) => { var b; return [a, b, c] }
        export function act() {
          try { throw 7 } catch (a) { return [a, hoisted(), parameter(), { b }, { a: 1 }.a, eval('1') + b] }
        }""",
    "unnamed-function": "export default function () {}\n[1].map(String)",
    "unnamed-class": "export default class { static seen = this.name }",
    "unnamed-arrow": "export /* ( */ default (async () => {});",
    "named-function": "export default function own() {}; own = { name: 'changed' }",
    "function-names": """import a from './unnamed-function'; import b from './unnamed-class'
        import c from './unnamed-arrow'; import d from './named-function'
        export const names = [a.name, b.name, b.seen, c.name, d.name]""",
    "listed-last": "export const b = 1, a = 2; export * as c from './swapped'",
    "key-order": "import * as all from './listed-last'; export const keys = Object.keys(all)",
    "built-in-names": """export * from './several-names'; const Object = 1, Promise = 2, _import = 3
        export const { g } = { g: typeof import('./nothing').then + _import }""",
    "log": "export const log = []",
    "logger": "import { log } from './log'; export const length = log.push(1)",
    "order": "import { log } from './log'; export const seen = [...log]; export * from './logger'",
}
LOOK = "(module) => ({ acted: module.act?.(), values: { ...module } })"


def test_exports_are_live_and_complete(host, tmp_path):
    for name, source in MODULES.items():
        (tmp_path / name).write_text(source)
        add(host, name, source.replace("./", "lib/"))
    (tmp_path / "package.json").write_text('{ "type": "module" }')

    def look_at_all(folder):
        looks = (f"'{name}': look(await import('{folder}/{name}'))" for name in MODULES)
        return f"const look = {LOOK}, seen = {{ {', '.join(looks)} }};"

    (tmp_path / "main.js").write_text(f"{look_at_all('.')} console.log(JSON.stringify(seen))")
    in_node = json.loads(subprocess.check_output([program("node"), tmp_path / "main.js"]))
    run = run_script(host, f"{look_at_all('lib')} export default () => JSON.stringify(seen)")
    assert run.error is None
    assert json.loads(run.output) == in_node
    assert in_node["swapped"]["values"] == {"a": 2, "b": 1}


def test_a_tool_declares_its_entry_points_in_one_statement(host):
    run = run_script(host, "export const invoke = () => 1, details = (): string => 'One.'")
    assert (run.output, run.details) == (1, "One.")


def test_an_error_after_a_list_of_exports_keeps_its_place(host):
    run = run_script(host, "export {\n  invoke,\n}\nfunction invoke() { throw new Error('No.') }")
    assert (run.error.line, run.error.column) == (4, 27)
