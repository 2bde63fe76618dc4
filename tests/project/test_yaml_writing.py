import random

import pytest

from toolhost.project.files import parse_yaml
from toolhost.project.yaml_writing import write_yaml

WRITTEN = """\
# Owned by the platform team
description: Finds a release. # shown to the model
parameters:
  # the code name
  - name: series
    type: string # lower case

# the token comes from ops
secret_contracts:
  - alias: token # read-only
tags: [a, "b # c"]  # for search
# the end
"""


@pytest.fixture
def edit(tmp_path):
    def edited(text, change):
        path, new = tmp_path / "tool.yaml", parse_yaml(text)
        path.write_text(text)
        change(new)
        write_yaml(path, new, parse_yaml(text), lambda found: found == new)
        assert parse_yaml(path.read_text()) == new
        return path.read_text()

    return edited


def test_comments_stay_with_their_settings(edit):
    def change(tool):
        tool["description"] = "One\n# Two"
        tool["parameters"][0]["required"] = True
        tool["parameters"].insert(0, {"name": "distro"})
        tool["secret_contracts"].insert(0, {"alias": "other"})
        del tool["tags"]

    assert edit(WRITTEN, change).split("\n") == [
        "# Owned by the platform team",
        "description: |- # shown to the model",
        "  One",
        "  # Two",
        "parameters:",
        "  - name: distro",
        "  # the code name",
        "  - name: series",
        "    type: string # lower case",
        "    required: true",
        "",
        "# the token comes from ops",
        "secret_contracts:",
        "  - alias: other",
        "  - alias: token # read-only",
        "# the end",
        "",
    ]


@pytest.mark.parametrize(
    "text",
    [
        WRITTEN,
        "a: | # why\n  one\n\n  # two\n\n# about b\nb: c#d\n",
        "a: |+\n  one\n\n# about b\nb: 1\n",
        "a: >-\n  one\n  two\n\nb:\n- 1 # first\n- 1 # second\n",
    ],
)
def test_an_edit_leaves_the_other_lines_alone(edit, text):
    assert edit(f"n: 1\n{text}", lambda tool: tool.update(n=2)) == f"n: 2\n{text}"


@pytest.mark.parametrize("seed", range(30))
def test_no_edit_loses_a_line_of_comment(edit, seed):
    def change(tool):
        chance = random.Random(seed)
        for key in chance.sample(sorted(tool), 2):
            tool[key] = chance.choice([[], "one\ntwo", [{"name": "x"}], {"a": 1}, None])
        del tool[chance.choice(sorted(tool))]

    def comments(text):
        return [line.strip() for line in text.split("\n") if line.strip().startswith("#")]

    assert comments(edit(WRITTEN, change)) == comments(WRITTEN)


def test_a_setting_is_not_joined_to_a_comment_that_lacks_its_line_end(tmp_path):
    (path := tmp_path / "tax.yaml").write_text("# VAT")
    write_yaml(path, {"description": "Rules"}, {}, bool)
    assert path.read_text() == "# VAT\ndescription: Rules\n"


@pytest.mark.parametrize("text", ["a: | # why\n  one", "a: 'one\n\n  two' # why\n"])
def test_a_value_of_several_lines_keeps_its_comment(edit, text):
    assert edit(text, lambda tool: tool.update(n=2)).count(" # why\n") == 1
