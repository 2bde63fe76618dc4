import pytest

from tests.support.scripts import output_of, run_body, run_script, store
from toolhost.errors import ScriptSyntaxError


@pytest.mark.parametrize(
    ("script", "kind", "message", "line", "column"),
    [
        ("function invoke() {\n  let x = ;\n}", "syntax", "SyntaxError: Unexpected token ';'", 2, 11),
        ("function invoke() {\r\n  f(\r\n", "syntax", "SyntaxError: Unexpected end of input", 2, 5),
        ("function invoke() {\n  missing();\n}", "script", "ReferenceError: missing is not defined", 2, 3),
        ("\nthrow new Error('at the top')", "script", "at the top", 2, 7),
        ("async function invoke() {\n  await 1;\n  throw Error('a\\nb');\n}", "script", "a\nb", 3, 9),
        ("function invoke() {\n  throw 'x';\n}", "script", "x", 2, 3),
        ("function invoke() {\n  throw null;\n}", "script", "The script threw null.", 2, 3),
        ("throw Error()", "script", "The script threw an error with no message.", 1, 7),
        ("function invoke() {\n  throw { status: 4 };\n}", "script", '{"status":4}', 2, 3),
        ("throw Error('SELEC 1\\n  ^\\n\\nHINT')", "script", "SELEC 1\n  ^\n\nHINT", 1, 7),
        ("\nthrow 'SELEC 1\\n  ^\\n\\nHINT'", "script", "SELEC 1\n  ^\n\nHINT", 2, 1),
        ("function invoke() {\n  sleep(-1);\n}", "script", "Sleep duration must be positive", 2, 3),
        ("invoke = () => new Promise(() =>\n setTimeout(() => { throw 'late' }))", "script", "late", 2, 21),
    ],
)
def test_an_error_has_a_kind_a_plain_message_and_the_authors_position(
    host, script, kind, message, line, column
):
    assert run_script(host, script).error.model_dump(exclude={"file"}) == {
        "kind": kind,
        "message": message,
        "line": line,
        "column": column,
    }


@pytest.mark.parametrize(
    ("body", "kind", "words"),
    [
        ("await new Promise(() => {})", "script", "never settles"),
        ("const a = []; a.push(a); return a", "result", "circular"),
        ("return { n: 10n ** 5000n }", "result", "at most 400 digits"),
        ("return () => 1", "result", "a function"),
        ("return { later: Promise.resolve() }", "result", '"later" is a promise'),
        ("return 'x'.repeat(4_100_000)", "limit", "the limit is 4,000,000"),
        ("let a = []; for (let i = 0; i < 100; i++) a = [a]; return a", "limit", "more than 100 levels"),
        ("let a = []; for (let i = 0; i < 2000; i++) a = [a]; return a", "limit", "more than 100 levels"),
        ("let a = []; for (let i = 0; i < 200; i++) a = [a]; sleep(a)", "limit", "more than 100 levels"),
    ],
)
def test_what_cannot_be_a_result_is_named(host, body, kind, words):
    error = run_body(host, body).error
    assert error.kind == kind
    assert words in error.message


def test_an_object_thrown_at_the_top_level_is_named_with_its_position(host):
    error = run_script(host, "\nthrow { message: 'x' }").error
    assert (error.kind, error.line) == ("script", 2)
    assert error.message.startswith("The script threw an object that is not an Error.")


def test_a_script_without_invoke_is_told_so(host):
    error = run_script(host, "function run() {}").error
    assert (error.kind, "no invoke function" in error.message) == ("script", True)


def test_a_failed_host_call_can_be_caught_and_has_a_code(host):
    body = "try { secrets.get('key') } catch (error) { return [error instanceof Error, error.code] }"
    assert output_of(host, body) == [True, "secret"]


def test_left_uncaught_it_gives_the_run_its_kind_even_at_the_top_level(host):
    error = run_script(host, "\nconst key = secrets.get('key');").error
    assert (error.kind, error.line) == ("secret", 2)


def test_a_script_cannot_blame_the_host(host):
    assert run_body(host, "throw Object.assign(new Error('x'), { code: 'internal' })").error.kind == "script"


@pytest.mark.parametrize(
    "params",
    [{"x": float("nan")}, {"x": object()}, {"x": "y" * 4_000_001}, "[1]"],
)
def test_arguments_that_cannot_pass_as_given_are_refused(host, params):
    assert run_body(host, "return params", params).error.kind == "arguments"


def test_saving_checks_the_syntax_and_runs_nothing(host, web_server):
    store(host, f"http.get('{web_server.url}'); for (;;);")
    assert web_server.requests == []
    with pytest.raises(ScriptSyntaxError, match=r"Illegal return statement \(line 2, column 1\)"):
        store(host, "\nreturn 1", "other")
    with pytest.raises(ScriptSyntaxError, match="Strict mode"):
        store(host, "'use strict'; with ({}) {}", "other")


def test_the_size_of_arguments_is_judged_before_their_types(host):
    store(host, "function invoke() {}", parameters=[{"name": "ids", "type": "array", "item_type": "integer"}])
    error = host.run("probe", {"ids": ["none"] * 600_000}).error
    assert error.kind == "arguments"
    assert error.message.endswith("the limit is 4,000,000.")


@pytest.mark.parametrize("script", ["function invoke( {", "'use strict'; function invoke() { return ["])
def test_saving_an_unfinished_script_names_no_word_that_it_lacks(host, script):
    with pytest.raises(ScriptSyntaxError, match="Unexpected end of input"):
        store(host, script)
