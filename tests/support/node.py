"""Node as the judge of how a web API behaves."""

import json
import subprocess

from tests.support.needs import program
from tests.support.scripts import output_of

# An error counts as an answer, by its name.
_EACH = (
    "params.cases.map((input) => {{ try {{ return ({})(input); }} catch (error) {{ return error.name; }} }})"
)


def assert_same_as_node(host, function, cases):
    """`function` is JavaScript that takes one case and returns a JSON value."""
    answers = f"JSON.stringify({_EACH.format(function)})"
    script = f"const params = {json.dumps({'cases': cases})}; console.log({answers});"
    node = subprocess.run([program("node")], input=script, capture_output=True, encoding="utf-8", check=True)
    ours = output_of(
        host, f"params = JSON.parse(params.json); return {answers}", {"json": json.dumps({"cases": cases})}
    )
    for case, got, expected in zip(cases, json.loads(ours), json.loads(node.stdout), strict=True):
        assert got == expected, f"{case!r}: we give {got!r}, Node gives {expected!r}"
