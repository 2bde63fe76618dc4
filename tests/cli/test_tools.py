import json

import pytest
from click.testing import CliRunner

from tests.support.exports import entry_of
from toolhost.cli.root import root


def command(*args):
    return CliRunner().invoke(root, [str(arg) for arg in args], catch_exceptions=False)


def answer(*args):
    return json.loads(command(*args, "--json").stdout)


@pytest.fixture
def file(home, tmp_path):
    path = tmp_path / "echo.json"
    path.write_text(json.dumps({"ai_tool": entry_of(secret_contracts=[{"alias": "key"}])}))
    return path


def test_an_import_says_what_it_did_and_what_is_left(file):
    assert command("import", file, "--preview").stdout.startswith("Would create tool echo")
    assert command("import", file).stdout.splitlines() == [
        "Created tool echo (version 1)",
        "  - Bind a secret to the alias key on the Access tab, or: toolhost secret set key --bind echo:key",
    ]


def test_an_export_is_no_clash_until_it_is_edited(file):
    command("import", file)
    file.write_text(command("export", "echo").stdout)
    assert answer("import", file)["items"][0]["outcome"] == "unchanged"
    file.write_text(file.read_text().replace("Echoes.", "Repeats."))
    assert command("import", file).exit_code == 1
    assert answer("import", file)["error"]["kind"] == "conflict"
    assert answer("import", file, "--force")["items"][0]["version"] == 2


def test_a_tool_is_listed_disabled_enabled_and_deleted(file):
    command("import", file)
    command("disable", "echo")
    listed = command("list", "ECHO").stdout.splitlines()[1]
    assert " ".join(listed.split()) == "echo 1 disabled, needs a secret for key Echo"
    command("enable", "echo")
    assert answer("list")[0]["enabled"] is True
    assert command("delete", "echo").exit_code == 0
    assert (answer("list"), command("delete", "echo").exit_code) == ([], 1)


def test_set_changes_only_what_it_is_told_to(file):
    command("import", file, "--grant", "forum_admin")
    command("set", "echo", "--allow-host", "A.example", "--cpu-ms", 5000, "--heap-mb", 32, "--approval")
    assert answer("set", "echo", "--revoke", "forum_admin", "--cpu-ms", 0, "--private-host", "10.0.0.1") == {
        "tool_name": "echo",
        "version": 3,
        "grants": [],
        "allowed_hosts": ["a.example"],
        "private_hosts": ["10.0.0.1"],
        "limits": {"cpu_ms": None, "heap_mb": 32, "http_requests": None},
        "approver": "admin",
        "tags": [],
        "uses": [],
        "requires_approval": True,
        "parallel_safe": False,
        "read_only": False,
    }
    assert "any public host" in command("set", "echo", "--remove-host", "a.example").stdout
    assert "does not list" in command("set", "echo", "--remove-host", "a.example").stderr
