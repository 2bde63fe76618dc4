"""Each value is what tsc and Node give for the same script."""

import pytest

from tests.support.libraries import add
from tests.support.scripts import run_script
from toolhost.errors import ScriptSyntaxError

VALUES = {
    "a cast of a sum": ("const seen = [1 + 2 as number * 3, 1 + 2 satisfies number as any * 3]", [9, 9]),
    "a cast of a sum starts a line": ("let seen = 1\nseen++ + 1 as number * 2", 2),
    "a cast of several lines": (
        "let seen = String as {\n (a: any): any\n}\n(() => { seen = 1 as any })()",
        1,
    ),
    "a cast before a list or a template": ("let seen = [2] as number[]\n[0].pop() as any\n`a`", [2]),
    "a cast before a sign": ("const seen = 3 as number\n- 2", 1),
    "a cast in a case": ("let seen; switch (1) { case 1: seen = 2 as {\n}\n(() => {})() }", 2),
    "an assertion before a line break": ("function f() { return <number>\n5 }; const seen = f()", 5),
    "an assertion before an object": ("const seen = (() => <object>{ a: 1 })()", {"a": 1}),
    "an assertion after a word": ("const a = 1, seen = typeof<any>a", "number"),
    "words around a type": ("class A<T>extends Map {}; const a = 'size', seen = a!in new A()", True),
    "an arrow's types span lines": (
        "function f() { return <\nT,\n>\n(a: T)\n: {\n} => a! };"
        "const seen = await (async <\nT>(a: T) => f()(a))(1)",
        1,
    ),
    "a type is the body of an if": ("let seen = 1; if (!seen) type A = 1\nseen = 2", 2),
    "a type after a directive": (
        "function f() { 'a'\ntype A = 1\n[0].pop(); return 1 }; const seen = f()",
        1,
    ),
    "a modifier after a field": (
        "class A { x = [1]\n private ['y'] = 2\n z = 3\n public *g() {} }; const seen = new A()",
        {"x": [1], "y": 2, "z": 3},
    ),
    "fields with the names of modifiers": (
        "class A { get: any\n a() {}\n static?: 1\n b = 1\n readonly readonly = 2 }"
        "const seen = Object.keys(new A())",
        ["get", "static", "b", "readonly"],
    ),
    "members that are only types": (
        """abstract class A { a = [1]
          declare b: 1
          ['c'] = 2
          abstract d: 1; abstract e(): void; [key: string]: any; f(): void; f(this: A, g?: 1) {} h!: 1 }
        class B extends A implements /* implements */ Object { d = 1 as const; e?<T>() {} }
        const seen = [Object.keys(new B()), new B().f.length]""",
        [["a", "c", "h", "d"], 1],
    ),
    "optional parameters": (
        "function f(a? /* ? */ : 1, { b = a ? 1 : 2 }: any = {}, c?) { let d!: 1; return b };"
        "const seen = f()",
        2,
    ),
    "parameter properties": (
        """class A { z = 0; constructor(public a: number, readonly b = a + 1) {} }
        class B extends A { constructor(private c: number) { const d = c * 2
          super(d)
          this.z = this.c } }
        const seen = Object.entries(new B(1))""",
        [["a", 2], ["b", 3], ["z", 1], ["c", 1]],
    ),
    "accessors": (
        """class A { private accessor a: number = 1
          static accessor b = 2; accessor #c = 3; accessor 'd e'; c() { return ++this.#c } }
        class B extends A {}
        const one = new B(), seen = [++one.a, B.b, one.c(), Object.keys(one), 'd e' in one]""",
        [2, 2, 4, [], True],
    ),
    "an enum": (
        "enum E { A, default = 5, 'b-c', D = A | 8, E = `x`, F = E, }; const seen = E",
        {"0": "A", "5": "default", "6": "b-c", "8": "D"}
        | {"A": 0, "default": 5, "b-c": 6, "D": 8, "E": "x", "F": "x"},
    ),
    "text behind a cast in an enum": (
        "enum E { A = <any>'x', B = ('y' as any), C = ('z') }; const seen = E",
        {"A": "x", "x": "A", "B": "y", "y": "B", "C": "z"},
    ),
    "arguments at the top level": (
        "function f(a: 1) { return (() => arguments.length)() }"
        "const seen = [typeof arguments, f(1), { arguments: 2 }.arguments]",
        ["undefined", 1, 2],
    ),
    "merged enums": (
        "export enum E { A = 1 }\nexport enum E { B = A + 1, C = E.B * 2 }\nconst seen = [E.A, E.B, E[4]]",
        [1, 2, "C"],
    ),
    "enums of one name in two blocks": (
        "enum E { A }; let inner; { const enum E { B = 2 } inner = E.B };"
        "const seen = [inner, Object.keys(E)]",
        [2, ["0", "A"]],
    ),
    "an enum with the name of a global": ("enum Event { A }; const seen = Event", {"0": "A", "A": 0}),
    "an enum after a line without a semicolon": ("let seen: any = String\nenum E {}\n[seen] = [E]", {}),
    "const enums before their declaration": (
        """const seen = [E.B, F.C, f()]
        function f() { 'a'
          return G.A; const enum G { A = 7 } }
        export const enum E { A = 3 } export const enum E { B = A + 1 } const enum F { C = E.B * 2 }""",
        [4, 8, 7],
    ),
    "const enums that read a constant": (
        "const a = 2; const enum E { A = a } const enum E { B = A + 1 } const enum F { C = E.B }"
        "const seen = [E.B, F.C]",
        [3, 3],
    ),
    "a const enum in a constructor": (
        "class A { b; constructor(public a = 1) {const enum E { B = 2 } this.b = E.B } } const seen = new A",
        {"a": 1, "b": 2},
    ),
    "declared const enums": (
        "declare const enum E { A = 3, B } export declare const enum F { C } const seen = [E.B, F.C]",
        [4, 0],
    ),
    "enums merged across cases": (
        "let seen; switch (1) { case 1: enum E { A = 1 } case 2: enum E { B = A + 1 } seen = E.B }",
        2,
    ),
    "astral letters around a type": (
        "class 𝒜<T>extends Map {}; const 𝒷 = 'size', seen = 𝒷!in new 𝒜()",
        True,
    ),
    "an abstract method with a body": (
        "abstract class A { abstract a() { return 1 } } class B extends A {} const seen = new B().a()",
        1,
    ),
    "an import in the options of another": (
        "import { sep } from 'node:path'; const seen: any = (await import('node:path', sep && {})).sep",
        "/",
    ),
    "this at the top level": ("const seen: string = typeof this", "undefined"),
    "an import that only types use": (
        "import { A } from 'absent'; import B = require('absent'); import C = B.D\n"
        "const seen = ((A: A, c?: C) => A)(1)",
        1,
    ),
    "an alias": ("import * as path from 'node:path'; import sep = path.sep; const seen = sep", "/"),
}


@pytest.mark.parametrize(("script", "value"), VALUES.values(), ids=VALUES)
def test_typescript_keeps_its_meaning(host, script, value):
    run = run_script(host, f"{script}\nexport default () => seen")
    assert (run.error, run.output) == (None, value)


def test_types_are_not_exported(host):
    library = """import type { A } from 'absent'; import { type B, sep } from 'node:path'
        interface C {} type D = 1; const D = 2; namespace F { export type G = 1 }
        export { A, type B, C, D, F, sep }; export type * from 'absent'; export { type H } from 'absent'
        export function f(): void; export function f() {} export default C"""
    add(host, "mixed", library)
    run = run_script(host, "import * as all from 'lib/mixed'; export default () => Object.keys(all)")
    assert run.output == ["D", "f", "sep"]


def test_a_declared_value_is_exported(host):
    script = "declare function parseFloat(text: any): number; export default parseFloat"
    add(host, "ambient", script)
    assert run_script(host, "import read from 'lib/ambient'; export default () => read('1.5')").output == 1.5


@pytest.mark.parametrize("start", ["import type { A } from 'absent'", "'use strict'; require('node:path')"])
def test_strict_mode_is_not_lost(host, start):
    assert run_script(host, f"{start}\nfunction invoke() {{ return typeof this }}").output == "undefined"


def test_a_type_error_stops_nothing(host):
    script = """class A { override a() { return 1 } abstract b(): void }
        const f = (a?: 1, b: 2) => new A().a(); export default f"""
    assert run_script(host, script).output == 1


@pytest.mark.parametrize(
    ("script", "cause", "line"),
    [
        ("enum E {\n A = 'a',\n B }", '"B" needs a value', 3),
        ("export default () =>\n arguments[0]", "`arguments` exists only inside", 2),
        ("\nconst a: number = 1 +* 2", "Unexpected token", 2),
        ("const a: any = 1" + " + 1" * 20_000, "nested too deeply", None),
        ("export default 'a'" + ".trim()" * 10_000, "nested too deeply", None),
    ],
    ids=["enum", "arguments", "after a type", "sum", "calls"],
)
def test_a_refusal_names_its_cause(host, script, cause, line):
    with pytest.raises(ScriptSyntaxError, match=cause) as refusal:
        host.modules.compiler.compile(script)
    assert refusal.value.line == line


def test_a_missing_semicolon_is_not_guessed(host):
    with pytest.raises(ScriptSyntaxError, match="Missing semicolon") as refusal:
        host.modules.compiler.without_types("let a: 1\nlet b = a as 1 c()")
    assert refusal.value.line == 2


@pytest.mark.parametrize("script", ["export default (a, b) => a < b || a > b", "import 'yaml'"])
def test_javascript_compiles_without_the_parser_of_typescript(host, monkeypatch, script):
    call = host.modules.compiler._call
    spoiled = "(() => { for (;;); })()"
    monkeypatch.setattr(
        host.modules.compiler, "_call", lambda name, **params: call(name, **params | {"typescript": spoiled})
    )
    assert host.modules.compiler.compile(script).is_module
