import json

import jsonschema
import pytest

from tests.support.projects import DOUBLE, SETTINGS, tool, write
from toolhost.errors import ToolhostError
from toolhost.project import writing
from toolhost.project.files import read_yaml
from toolhost.project.folder import Folder, read_project
from toolhost.project.items import ToolItem
from toolhost.project.settings_files import AUTOMATION, PERSONA, TOOL
from toolhost.tools.spec import ToolSpec

YAML = "tools/double/tool.yaml"
WHOLE = tool(settings="loading_message: |\n  Two\n  lines\n") | {
    "tools/double/script.js": "// é\n" + DOUBLE,
    "tools/double/documents/notes.md": "One\nTwo\n",
    "lib/tax.ts": "export const rate = 19\n",
    "lib/tax.yaml": "description: VAT\n",
    "personas/helper/persona.yaml": "name: Help desk\ntools: [double, {name: Time, forced: true}]\n",
    "personas/helper/prompt.md": "Help.\nKindly.\n",
    "automations/daily.yaml": "tool_name: double\ntrigger: schedule\ncron: 0 9 * * *\n",
    "package.json": "{}\n",
}
BOMB = "a: &a [1,1,1,1,1,1,1,1,1]\n" + "".join(
    f"{name}: &{name} [{f'*{before},' * 9}]\n" for before, name in zip("abcdefgh", "bcdefghi", strict=True)
)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_windows_saves_them_are_the_same_items(tmp_path, encoding):
    saved = {name: text.replace("\n", "\r\n").encode(encoding) for name, text in WHOLE.items()}
    saved["tools/double/Tool.YML"] = saved.pop(YAML)
    saved |= {"tools/.DS_Store": "x", "tools/double/documents/Thumbs.db": "x", "lib/tax.ts~": "x"}
    clean = Folder.read(write(tmp_path / "clean", WHOLE))
    assert Folder.read(write(tmp_path / "saved", saved)).digests == clean.digests
    assert len(clean.items) == 6


def test_words_and_dates_stay_text(folder):
    write(folder, {YAML: "description: no\nparameters:\n- {name: on, type: string, default: 2024-01-02}\n"})
    spec = Folder.read(folder).items["tools/double"].spec
    assert (spec.description, spec.parameters[0].name, spec.parameters[0].default) == (
        "no",
        "on",
        "2024-01-02",
    )


@pytest.mark.parametrize(
    ("files", "told"),
    [
        ({YAML: SETTINGS + "grant: []\n"}, "tool.yaml:4: unknown key `grant`. Did you mean `grants`?"),
        ({YAML: SETTINGS + "  - name: m\n    type: string\n    requird: true\n"}, "tool.yaml:6: unknown key"),
        ({YAML: SETTINGS + "limits:\n  cpu_ms: lots\n"}, "tool.yaml:5: limits.cpu_ms: Input should be"),
        ({YAML: SETTINGS + "description: Again.\n"}, "tool.yaml:4: this is not YAML: found duplicate key"),
        ({YAML: SETTINGS + "\tname: x\n"}, "tool.yaml:4: this is not YAML"),
        ({YAML: SETTINGS + "tool_name: other\n"}, "tool.yaml:4: `tool_name` must be double"),
        ({YAML: SETTINGS + "script: x\n"}, "tool.yaml:4: `script` belongs in script.js."),
        ({YAML: "- a\n"}, "tool.yaml:1: it must hold keys"),
        ({YAML: ""}, "tool.yaml:1: description: Field required"),
        ({YAML: b"name: x\ndescription: caf\xe9\n"}, "tool.yaml:2: this is not UTF-8"),
        ({YAML: BOMB}, "its aliases stand for more than"),
        ({"tools/double/script.js": " "}, "script.js: script: cannot be blank"),
        ({"tools/double/script.ts": DOUBLE}, "has both script.js and script.ts"),
        ({"tools/other/script.js": DOUBLE}, "other has no tool.yaml"),
        (
            {"tools/double/tests/four.json": '{\n"expect": {},\n"parms": 1}'},
            "four.json:3: unknown key `parms`",
        ),
        ({"tools/double/tests/four.json": '{\n"expect": }'}, "four.json:2: this is not JSON"),
        ({"tools/double/tests/b.json": '{"name": "four", "expect": {}}'}, "are both tools/double/tests/four"),
        ({"tools/double/tests/b.yaml": ""}, "b.yaml would be left out"),
        ({"tools/double/documents/a.exe": "x"}, "a.exe would be left out"),
        ({"lib/tax.yaml": "description: VAT"}, "there is no tax.js or .ts"),
        (
            {"package.json": '{"dependencies":\n{"luxon": "^3"}}'},
            "package.json:2: package-lock.json does not",
        ),
    ],
)
def test_a_mistake_is_named_with_its_file_and_line(folder, files, told):
    with pytest.raises(ToolhostError) as refused:
        Folder.read(write(folder, files))
    assert told in str(refused.value)


def test_a_folder_that_is_no_project_is_refused(tmp_path):
    with pytest.raises(ToolhostError, match="is not a project"):
        read_project(tmp_path)


def rewritten(folder, text, **changes):
    read = Folder.read(write(folder, {YAML: text}))
    item = ToolItem(spec=read.items["tools/double"].spec.changed(**changes))
    writing.write(read, item)
    assert Folder.read(folder).digests[item.key] == item.digest
    return (folder / YAML).read_bytes().decode()


COMMENTED = """\
# Owned by the shop team.
description: 'Doubles.'  # Keep it short.
summary: Twice
requires_approval: true
# Both are numbers.
parameters:
- name: m   # The old one.
  type: integer
- name: n   # The input.
  type: integer
  required: false
allowed_hosts: [b.example, a.example]  # Only these.
"""


def test_a_change_keeps_the_comments_and_the_layout(folder):
    parameters = [{"name": "n", "type": "number"}, {"name": "k", "type": "string"}]
    hosts = ["a.example", "b.example", "c.example"]
    text = rewritten(folder, COMMENTED, requires_approval=False, parameters=parameters, allowed_hosts=hosts)
    assert text == (
        "# Owned by the shop team.\n"
        "description: 'Doubles.'  # Keep it short.\n"
        "summary: Twice\n"
        "# Both are numbers.\n"
        "parameters:\n"
        "- name: n   # The input.\n  type: number\n  required: false\n"
        "- name: k\n  type: string\n"
        "allowed_hosts: [a.example, b.example, c.example]  # Only these.\n"
    )


@pytest.mark.parametrize(
    "changes",
    [{"description": "Two\nlines"}, {"summary": "Other"}, {"allowed_hosts": []}, {"parameters": []}],
    ids=str,
)
def test_a_comment_about_the_next_key_outlives_a_change_above_it(folder, changes):
    text = "description: |\n  Old\n# A\nsummary: Twice\n# B\nallowed_hosts:\n  - a.example\n# C\n"
    text += "parameters:\n  - name: n\n    type: integer\n# D\nparallel_safe: true\n"
    after = rewritten(folder, text, **changes)
    assert [line for line in after.splitlines() if line.startswith("#")] == ["# A", "# B", "# C", "# D"]


def test_a_changed_file_keeps_its_line_ends(folder):
    assert (
        rewritten(folder, "description: A\r\nsummary: B\r\n", summary="C")
        == "description: A\r\nsummary: C\r\n"
    )


def test_changing_what_an_alias_shares_changes_only_one(folder):
    text = "description: A\nparameters:\n- &a {name: a, type: string}\nstructs:\n- {name: S, fields: [*a]}\n"
    assert "integer" in rewritten(folder, text, parameters=[{"name": "a", "type": "integer"}])


def test_the_schemas_have_every_field_of_the_specs_and_take_what_is_read(tmp_path):
    assert set(TOOL.schema()["properties"]) == set(ToolSpec.model_fields) - {"script"} | {"enabled"}
    write(tmp_path, WHOLE)
    for kind, name in (
        (TOOL, YAML),
        (PERSONA, "personas/helper/persona.yaml"),
        (AUTOMATION, "automations/daily.yaml"),
    ):
        schema = json.loads(json.dumps(kind.schema()))
        jsonschema.validate(given := read_yaml(tmp_path / name), schema)
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(given | {"unknown": 1}, schema)
