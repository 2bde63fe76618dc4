"""Node as the judge of how a web API behaves."""

import json
import subprocess

from tests.support.needs import program
from tests.support.scripts import output_of

# An error counts as an answer, by its name.
_EACH = """(async () => {{
  const answers = [];
  for (const input of params.cases) {{
    try {{ answers.push(await ({})(input)); }} catch (error) {{ answers.push(error.name); }}
  }}
  return JSON.stringify(answers);
}})()"""


def node_output(body, params=None):
    """As `output_of`, in Node."""
    call = f"(async (params) => {{ {body}\n}})({json.dumps(params)})"
    # Read from stdin, a script would find Node's own module under the name `crypto`.
    script = (
        f"const {{ webcrypto: crypto }} = require('crypto'); {call}.then(JSON.stringify).then(console.log)"
    )
    node = subprocess.run([program("node")], input=script, capture_output=True, encoding="utf-8")
    assert node.returncode == 0, node.stderr
    return json.loads(node.stdout)


def assert_bodies_agree_with_node(host, bodies):
    """Each is the body of an async function."""
    assert_same_as_node(host, "(body) => eval(`(async () => { ${body} })()`)", bodies)


def assert_same_as_node(host, function, cases):
    """`function` is JavaScript that takes one case and returns a JSON value, or a promise of one."""
    answers = _EACH.format(function)
    theirs = node_output(f"return {answers}", {"cases": cases})
    ours = output_of(
        host, f"params = JSON.parse(params.json); return {answers}", {"json": json.dumps({"cases": cases})}
    )
    for case, got, expected in zip(cases, json.loads(ours), json.loads(theirs), strict=True):
        assert got == expected, f"{case!r}: we give {got!r}, Node gives {expected!r}"
