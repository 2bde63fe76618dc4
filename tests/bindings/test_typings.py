import re

from scripts.script_reference import PAGE, reference
from scripts.typings import typings
from tests.support.scripts import output_of
from toolhost.bindings.catalog import BINDINGS

GLOBALS = {one.name: one for one in typings() if one.is_global}
# A standard that is documented everywhere gets help only as a whole.
IN_DETAIL = {name: one for name, one in GLOBALS.items() if any(member.help for member in one.members)}
DOCUMENTED = [*GLOBALS.values(), *(member for one in IN_DETAIL.values() for member in one.members)]

# What a script finds on each global, named as the typings name it.
SHAPES = """
const shown = (key) => (typeof key === "symbol" ? `[${key.description}]` : key);
const keys = (object, ...but) => Reflect.ownKeys(object).filter((key) => !but.includes(key)).map(shown);
function shape(name, value) {
  if (typeof value === "object") return ["const", keys(value)];
  const instance = name === "URL" ? new value("https://example.com") : new value();
  const statics = keys(value, "length", "name", "prototype").map((key) => `static ${key}`);
  const chain = [value.prototype, value.prototype.__proto__].filter((one) => one !== Object.prototype);
  const inherited = chain.flatMap((prototype) => keys(prototype, "constructor", Symbol.toStringTag));
  return ["class", [...statics, ...inherited, ...keys(instance)]];
}
return Object.fromEntries(params.names.map((name) => [name, shape(name, globalThis[name])]));
"""


def test_the_typings_declare_exactly_the_globals_of_the_bindings():
    assert sorted(GLOBALS) == sorted(name for binding in BINDINGS.values() for name in binding.globals)


def test_a_global_that_is_described_in_detail_has_exactly_the_declared_members(host):
    real = output_of(host, SHAPES, {"names": list(IN_DETAIL)})
    for name, declared in IN_DETAIL.items():
        members = {f"static {one.name}" if one.keyword == "static" else one.name for one in declared.members}
        assert (name, real[name][0], set(real[name][1])) == (
            name,
            declared.keyword,
            members - {"constructor"},
        )


def test_every_declared_global_and_member_exists(host):
    body = """const missing = [];
        const made = { AbortSignal: AbortSignal.abort(), TextDecoderStream: new TextDecoderStream() };
        for (const [name, keyword, members] of params.globals) {
          const value = globalThis[name];
          if (typeof value !== (keyword === "const" ? "object" : "function")) missing.push(name);
          for (const [member, isStatic] of members) {
            if (member === "constructor") continue;
            const key = member.startsWith("[") ? eval(member)[0] : member;
            const owner = isStatic ? value : value.prototype;
            // A field is on the instance.
            if (!(key in owner) && (isStatic || !(key in (made[name] ?? new value("https://example.com"))))) {
              missing.push(`${name}.${member}`);
            }
          }
        }
        return missing"""
    declared = [
        [name, one.keyword, [[m.name, m.keyword == "static" or one.keyword == "const"] for m in one.members]]
        for name, one in GLOBALS.items()
    ]
    assert output_of(host, body, {"globals": declared}) == []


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
        if one.keyword == "const" and one.members
    }
    used = re.findall(
        rf"(?<![\w./])({'|'.join(objects)})\.(\w+)", "\n".join(one.example for one in DOCUMENTED)
    )
    assert [f"{name}.{member}" for name, member in used if member not in objects[name]] == []


def test_the_script_reference_is_current():
    assert PAGE.read_text("utf-8") == reference(), "Run: python -m scripts.script_reference"
