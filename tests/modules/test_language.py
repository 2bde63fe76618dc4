import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.scripts import run_script, store
from toolhost import Toolhost
from toolhost.errors import ScriptSyntaxError

DOUBLING = {
    "types": "interface P { n: number }\nfunction invoke({ n }: P): number { return n * 2 }",
    "named export": "export function invoke({ n }) { return n * 2 }",
    "exported constant": "export const invoke = async ({ n }: { n: number }) => n * 2",
    "renamed export": "const f = ({ n }) => n * 2; export { f as invoke }",
    "default function": "export default function ({ n }) { return n * 2 }",
    "default object": "export default { by: 2, invoke({ n }) { return n * this.by } }",
    "declared beside an export": "export const by = 2; function invoke({ n }) { return n * by }",
    "top-level await": "const by = await Promise.resolve(2); export default ({ n }) => n * by",
    "enum and class": """enum By { Two = 2 }
        class Times<T> { constructor(private readonly by: number) {} of(n: number) { return n * this.by } }
        const invoke = (p: any) => new Times<string>(By.Two).of(p.n!) satisfies number""",
    "import of types alone": "import type { A } from 'absent'; function invoke({ n }: A) { return n * 2 }",
    "hashbang and CRLF": "#!/usr/bin/env node\r\nexport default (p: any) =>\r\n p.n * 2\r\n",
    "type arguments alone": "function invoke({ n }) { return n * new Set<string>(['a', 'b']).size }",
    "two type arguments": "function invoke({ n }) { return n * new Map<string, any>([[1], [2]]).size }",
    "a module's type arguments": "export default ({ n }) => n * new Set<Date>([1, 2]).size",
    "a module's comparisons": "export default ({ n }, a = 1) => n * [a < n, n > (a)].length",
    "a type between lines without semicolons": """let by = 2
        type A = {} // none
        ;[1].forEach(() => {})
        let one = 1
        interface B {}
        (() => {})()
        let two = 2
        declare const c: number
        -1
        export default ({ n }: any) => n * by * one * two / 2""",
    "a comment in a type that reads like a statement": """export default ({ n }: {
        /*
        import data first
        */
        n: number
        }) => n * 2""",
    "a cast at the end of a line without a semicolon": """const by = [2] as number[]
        [1].forEach(() => {})
        const one = 3 satisfies number
          - 2
        export default ({ n }: any) => n * by[0] * one""",
    "an author's two-way table beside an enum": """enum By { Two = 2 }
        const table: any = {}, key = "a", value = "b"
        table[table[key] = value] = key
        table[table["c"] = "d"] = "c"
        export default ({ n }: any) => n * Object.keys(table).length / By.Two""",
    "enums of texts": """const base = "x"
        enum Path { A = `${base}/a`, B = A, "c-d" = "c" + "d" }
        enum Size { One = 0 + 1, Two = One * 2 }
        export default ({ n }: any) => n * (Object.keys(Path).length - 1) * Size[Size[2]] / 2""",
    "namespaces of types": """
        export namespace A.B { /* c */ export type C = 1; namespace D { interface E {} } }
        declare namespace F { const g: 1; namespace H { const i: 1 } }
        export default ({ n }: any) => n * `namespace J {}`.slice(-2).length // module K { k }""",
    "import below its use": """const by = sep.length + basename('/a').length
        import { // both
          sep, basename } from 'node:path'
        ;[0].map(String); export default ({ n }) => n * by""",
    "export assignment": "import p = require('path'); export = ({ n }: any) => n * (p.sep.length + 1)",
    "await before parentheses": "const by = await (Promise.resolve(2)); const invoke = ({ n }) => n * by",
    "await before a list": "const [by] = await [2]; const invoke = ({ n }) => n * by",
    "await before a sign": "const by = await +2; const invoke = ({ n }) => n * by",
    "await before a line break": "let by = 2; await\nby; const invoke = ({ n }) => n * by",
    "await in a module": "const by = await (Promise.resolve(2)); export default ({ n }) => n * by",
    "module.exports": "module.exports = ({ n }) => n * 2",
    "an object as module.exports": "by = 2; module.exports = { invoke: ({ n }) => n * by }",
    "exports": "(function (module, exports) {})(); exports.invoke = ({ n }) => n * 2",
    "exports by another name": "const exports = module.exports; exports.invoke = ({ n }) => n * 2",
    "exports that are assigned": "Object.assign(exports, { invoke: ({ n }) => n * 2 })",
    "names of its own": "const module = 1, require = 1; export default ({ n }) => n * (module + require)",
}


@pytest.mark.parametrize("script", DOUBLING.values(), ids=DOUBLING)
def test_a_script_runs_as_a_draft_and_when_stored(host, script):
    assert run_script(host, script, {"n": 21}).output == 42
    store(host, script, parameters=[{"name": "n", "type": "integer"}])
    assert host.run("probe", {"n": 4}).output == 8


def test_scripts_compile_together_as_they_do_alone(host, monkeypatch):
    mistakes = ["let a; let a", "export default (", "return 1"]
    scripts = [*mistakes, *DOUBLING.values(), "function invoke() {}"]
    together = host.modules.compiler
    monkeypatch.setattr("toolhost.modules.compiler._BATCH_CHARACTERS", 3000)
    together.compile_ahead((script, False) for script in scripts)
    for script in mistakes:
        with pytest.raises(ScriptSyntaxError):
            together.compile(script)
    monkeypatch.setattr(together, "_run", None)
    with Toolhost() as other:
        for script in scripts[len(mistakes) :]:
            assert together.compile(script) == other.modules.compiler.compile(script)


def test_a_stored_script_is_not_compiled_again(host, monkeypatch):
    store(host, "export default (): string => 'stored'")
    monkeypatch.setattr("toolhost.modules.compiler.Compiler.compile", None)
    with Toolhost() as later:
        assert later.run("probe").output == "stored"


@pytest.mark.parametrize(
    ("script", "output"),
    [
        ("function invoke() { total = 1; with (Math) return total + round(0.6) }", 2),
        ("function invoke() { const a = 1, b = 2, c = 0; return a < b > (c) }", True),
        ("if (typeof require == 'function') require('x'); const invoke = () => typeof require", "undefined"),
        ("const require = (name) => name; const x = require('own'); const invoke = () => x", "own"),
        ("function invoke() { number = 2; return 1 < number > (0) }", True),
        ("this.require = (name) => name; const x = require('own'); const invoke = () => x", "own"),
        ("const invoke = () => 1 < Infinity > (0) // <string>", True),
        ("const f = (...all) => all, x = 2; const invoke = () => f(x < 1, 3 > (x))", [False, True]),
        ("const f = Array.of, x = 2; const invoke = () => Array.of(x < Math.PI, NaN > (x))", [True, False]),
        ("const Low = 1, Top = 3, x = 2; const invoke = () => [x < Low, Top > (x)]", [False, True]),
        ("class N { static a = 1 }; const invoke = () => [2 < N.a, N.a > (0)]", [False, True]),
        ("function await(x) { return x + 1 } const one = await (0); const invoke = () => one", 1),
        ("var module = {}; module.exports = 1; const invoke = () => globalThis.module.exports", 1),
        ("this.exports = {}; exports.a = 1; const invoke = () => globalThis.exports.a", 1),
        ("if (typeof module < 'u') module.exports = 1; const invoke = () => typeof module", "undefined"),
        ("function invoke() { total = 1; import('fs').catch(String); return total }", 1),
        ("const invoke = () => import('fs').catch(() => 'refused')", "refused"),
    ],
)
def test_a_classic_script_keeps_its_meaning(host, script, output):
    store(host, script)
    assert host.run("probe").output == output


@pytest.mark.parametrize(
    "call",
    [
        *("f<Date>(7)", "f<Array<Date>>(7)", "f<Date, URL>(7)", "f<Date | null>(7)", "f<point>(7)"),
        *(
            "f<Intl.Locale>(7)",
            "f<typeof f>(7)",
            "f<1>(7)",
            "f<'a' | 'b'>(7)",
            "f<null>(7)",
            "f<{ a: 1 }>(7)",
        ),
        *("f<Date> /* c */ (7)", "f<Date>\n(7)", "+f<Date>`7`", "new Set<Date>([7]).values().next().value"),
    ],
)
def test_type_arguments_alone_make_a_script_typescript(host, call):
    script = f"class point {{}}; const f = (x) => x; function invoke() {{ return {call} }}"
    assert run_script(host, script).output == 7


@pytest.mark.parametrize(
    "script",
    [
        "const f = (x) => x, T = 1;\nexport default () => f<T>(7)",
        "const Low = 1, Top = 3, x = 2;\nexport default () => [x < Low, Top > (x)]",
        "import { sep, delimiter } from 'node:path'; const x = 2\nexport default [x < sep, delimiter > (x)]",
    ],
)
def test_a_module_that_could_be_either_language_is_refused(host, script):
    with pytest.raises(ScriptSyntaxError, match="type arguments to TypeScript") as refusal:
        store(host, script)
    error = run_script(host, script).error
    assert (refusal.value.line, error.kind, error.line) == (2, "syntax", 2)


@pytest.mark.parametrize(
    ("script", "named"),
    [
        ("\n@logged class A {}", "Decorators"),
        ("class A {\n  @logged() run() {} }", "Decorators"),
        ("class A { b: number = 1\n  @logged c = 1 }", "Decorators"),
        ("class A {\n  constructor(@inject b: number) {} }", "Decorators"),
        ("\nexport @logged class A {}", "Decorators"),
        ("import 'yaml'\nfunction require() {}", '"require" at its top level'),
        ("export default () => 1\nconst { exports } = {}", '"exports" at its top level'),
        ("import { sep } from 'node:path'\nsep = '/'", '"sep" is imported'),
        ("class A {\n  accessor ['b'] = 1 }", "computed name"),
        ("class A extends Map {\n  constructor(private b) { if (b) super() } }", "must be a statement"),
        ("\nconst a = <p class='b'>c</p>", "JSX"),
    ],
)
def test_what_is_not_supported_is_refused_by_name(host, script, named):
    with pytest.raises(ScriptSyntaxError, match=named) as refusal:
        store(host, script)
    assert refusal.value.line == 2
    assert named in run_script(host, script).error.message


@pytest.mark.parametrize("start", ["", "await null;"])
def test_a_module_gives_details(host, start):
    script = f"{start} let n = 0; export default () => ++n; export const details = (): string => `ran ${{n}}`"
    assert run_script(host, script).details == "ran 1"


@pytest.mark.parametrize("start", ["", "await null;"])
def test_a_module_without_invoke_is_told_so(host, start):
    assert (
        run_script(host, f"{start} export const x = 1").error.message == "The script has no invoke function."
    )


def test_an_error_points_at_the_authors_line_and_column(host):
    script = "type A = {\n  b: string\n}\nexport function invoke() {\n  const a: A = null!; return a.b\n}"
    error = run_script(host, script).error
    assert (error.kind, error.line, error.column, error.file) == ("script", 5, 32, None)


@settings(max_examples=15)
@given(
    st.lists(st.sampled_from(["", "interface I {\n a: 1\n}", "export type T =\n 1;", "/*\n*/", "export {};"]))
)
def test_whatever_comes_first_a_line_keeps_its_number(host, before):
    script = "\n".join(
        [*before, "import\n'node:os'", "function invoke(): never {", "throw new Error('here') }"]
    )
    assert run_script(host, script).error.line == script.count("\n") + 1


@pytest.mark.parametrize(
    ("script", "line"),
    [
        ("function invoke(a: number) {\n\n  return (1 +;\n}", 3),
        ("export const a: number = 1\nlet b = 1\nlet b = 2", 3),
        ("export const a = 1\nconst url = import.meta.url", 2),
        ("type A = 1\nnamespace B {\n  export const c = 1\n}\nconst invoke = () => B.c", 3),
        ("\nimport x from 'absent'\nexport default x", 2),
    ],
)
def test_a_mistake_is_refused_on_its_line(host, script, line):
    with pytest.raises(ScriptSyntaxError) as refusal:
        store(host, script)
    error = run_script(host, script).error
    assert (refusal.value.line, error.kind, error.line) == (line, "syntax", line)


def test_a_script_of_the_largest_size_compiles(host):
    lines = "".join(f"export const v{n}: number[] = [{n}, {n} + 1];\n" for n in range(2100))
    assert 90_000 < len(lines) < 100_000
    assert run_script(host, lines + "export default () => v2099").output == [2099, 2100]


@pytest.mark.parametrize(("entry", "output"), [("customContext", "late"), ("customSystemMessage", None)])
def test_a_hook_waits_for_the_top_level_await(host, entry, output):
    script = """const word = await new Promise((done) => setTimeout(done, 1, 'late'))
        export const customContext = () => word; export default () => 1"""
    run = run_script(host, script, options={"entry": entry})
    assert (run.error, run.output) == (None, output)
