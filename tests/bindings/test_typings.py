import re

from scripts.script_reference import PAGE, reference
from scripts.typings import typings
from tests.support.scripts import output_of
from toolhost.bindings.catalog import BINDINGS

GLOBALS = {one.name: one for one in typings() if one.is_global}
DOCUMENTED = [*GLOBALS.values(), *(member for one in GLOBALS.values() for member in one.members)]

# What a script finds on each global, named as the typings name it.
SHAPES = """
const shown = (key) => (typeof key === "symbol" ? `[${key.description}]` : key);
const keys = (object, ...but) => Reflect.ownKeys(object).filter((key) => !but.includes(key)).map(shown);
const isClass = (value) => /^class\\b/.test(Function.prototype.toString.call(value));
function shape(name, value) {
  if (typeof value === "object") return ["const", keys(value)];
  if (!isClass(value)) return ["function", []];
  const instance = name === "URL" ? new value("https://example.com") : new value();
  const statics = keys(value, "length", "name", "prototype").map((key) => `static ${key}`);
  const inherited = keys(value.prototype, "constructor", Symbol.toStringTag);
  return ["class", [...statics, ...inherited, ...keys(instance)]];
}
return Object.fromEntries(params.names.map((name) => [name, shape(name, globalThis[name])]));
"""


def test_the_typings_declare_exactly_the_globals_of_the_bindings():
    assert sorted(GLOBALS) == sorted(name for binding in BINDINGS.values() for name in binding.globals)


def test_each_global_has_in_v8_exactly_the_members_that_the_typings_declare(host):
    real = output_of(host, SHAPES, {"names": list(GLOBALS)})
    for name, declared in GLOBALS.items():
        members = {f"static {one.name}" if one.keyword == "static" else one.name for one in declared.members}
        assert (name, real[name][0], set(real[name][1])) == (
            name,
            declared.keyword,
            members - {"constructor"},
        )


def test_every_global_and_member_has_help_and_an_example():
    assert [one.code for one in DOCUMENTED if not (one.help and one.example)] == []


def test_every_example_is_valid_javascript(host):
    body = """const AsyncFunction = (async () => {}).constructor;
        return params.examples.filter((code) => { try { AsyncFunction(code); } catch { return true; } })"""
    assert output_of(host, body, {"examples": [one.example for one in DOCUMENTED]}) == []


def test_examples_call_only_members_that_exist():
    objects = {
        name: {member.name for member in one.members}
        for name, one in GLOBALS.items()
        if one.keyword == "const"
    }
    used = re.findall(
        rf"(?<![\w./])({'|'.join(objects)})\.(\w+)", "\n".join(one.example for one in DOCUMENTED)
    )
    assert [f"{name}.{member}" for name, member in used if member not in objects[name]] == []


def test_the_script_reference_is_current():
    assert PAGE.read_text("utf-8") == reference(), "Run: python -m scripts.script_reference"
