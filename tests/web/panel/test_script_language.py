"""The editor has no file name to say whether a script is TypeScript."""

import pytest

from tests.support.panel_client import signed_in_client
from tests.support.scripts import store

START = "const f = (...all) => all, T = 1, string = 1, a = 1, b = 2;\nconst invoke = () => "
NAMES = {"name": "Probe", "tool_name": "probe", "description": "Probes.", "summary": "Probes"}


@pytest.fixture
def editor(app):
    client = signed_in_client(app)

    def send(action, script, **more):
        draft = {"spec": NAMES | {"script": script}, "arguments": "{}", **more}
        return client.post(f"/admin/tools/{action}", json=draft)

    return send


@pytest.mark.parametrize(
    "call", ["f<T>(7)", "f<string>(7)", "f<a>(7)", "(f<T, string>(7))", "f<Array<T>>(7)"]
)
def test_what_could_be_either_language_is_refused_until_it_has_a_type(host, editor, call):
    for action in ("run", "save"):
        refusal = editor(action, START + call)
        assert refusal.status_code == 422
        assert "type arguments to TypeScript" in refusal.text and "line 2" in refusal.text
    assert editor("save", START.replace("a = 1", "a: number = 1") + call).status_code == 200
    assert host.run("probe").output == [7]


@pytest.mark.parametrize(("code", "output"), [("(a < b) > (0)", True), ("f(a < b, a > (b))", [True, False])])
def test_what_can_only_be_comparisons_is_saved(host, editor, code, output):
    assert editor("save", START + code).status_code == 200
    assert host.run("probe").output == output


def test_a_stored_classic_script_stays_javascript_when_it_is_edited(host, editor):
    tool = store(host, START + "a < b > (0)")
    assert editor("save", START + "a < b > (1)", tool_id=tool.id).status_code == 200
    assert host.run("probe").output is False
