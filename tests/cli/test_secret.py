import json

import pytest
from click.testing import CliRunner

from tests.support.scripts import cli, store
from toolhost.cli.root import root
from toolhost.connections.sql.spec import SqlSpec


def secret(*args, stdin=None):
    return CliRunner().invoke(root, ["secret", *args], input=stdin)


@pytest.fixture
def tool(host):
    return store(host, "function invoke() {}", secret_contracts=[{"alias": "key"}])


@pytest.mark.slow
def test_a_secret_is_set_bound_and_listed_without_its_value(host, tool):
    done = cli(
        "secret", "set", "shop", "--host", "https://a.example/v1", "--bind", "probe:key", stdin="t0p-value\n"
    )
    listed = secret("list")
    assert (done.returncode, host.services.vault.value("shop")) == (0, "t0p-value")
    assert listed.stdout.splitlines()[1].split() == ["shop", "a.example", "tool", "probe"]
    assert "t0p-value" not in done.stdout + done.stderr + listed.output + secret("list", "--json").output


def test_the_rule_for_tools_is_told_only_of_a_secret_that_a_tool_has(host, tool):
    def told(*options):
        said = secret("set", "shop_url", *options, stdin="sqlite:////srv/shop.db").stdout
        return said.removeprefix("Saved the secret shop_url. ")

    assert told() == "Nothing uses it yet.\n"
    host.services.connection_store.save(SqlSpec(name="shop", secret="shop_url"))
    assert told() == "It is used by connection shop.\n"
    assert told("--bind", "probe:key").startswith("A tool may send it only to hosts written in its source")


def test_a_file_as_windows_saves_it_gives_the_same_value(host):
    secret("set", "shop", stdin=b"\xef\xbb\xbf two\nlines\r\n")
    assert host.services.vault.value("shop") == " two\nlines"


@pytest.mark.parametrize(
    ("args", "stdin", "status", "message"),
    [
        (["--bind", "probe:typo"], "value", 1, "`typo` is not declared"),
        (["--bind", "nothing:key"], "value", 1, "nothing"),
        (["--bind", "probe"], "value", 2, "TOOL:ALIAS"),
        (["--host", "not a host"], "value", 1, "is not a host"),
        ([], "", 1, "can't be blank"),
        ([], "value".encode("utf-16"), 1, "must be UTF-8"),
        ([], "é" * 100_000, 1, "too long"),
    ],
    ids=range(7),
)
def test_a_refused_command_saves_nothing(host, tool, args, stdin, status, message):
    result = secret("set", "shop", *args, stdin=stdin)
    assert (result.exit_code, host.services.vault.list().items) == (status, [])
    assert message in result.stderr


def test_hosts_and_bindings_change_without_the_value(host, tool):
    secret("set", "shop", "--host", "a.example", stdin="value")
    secret("hosts", "shop", "--host", "b.example")
    secret("bind", "shop", "probe:key")
    [listed] = json.loads(secret("list", "--json").stdout)
    assert (listed["hosts"], listed["used_by"]) == (["b.example"], [{"kind": "tool", "name": "probe"}])
    assert secret("hosts", "shop").exit_code == 2


def test_deleting_waits_until_nothing_uses_the_secret(host, tool):
    secret("set", "shop", "--bind", "probe:key", stdin="value")
    CliRunner().invoke(
        root, ["model", "add", "main", "--provider", "openai", "--model", "m", "--secret", "shop"]
    )
    assert "in use by: tool probe, model main." in secret("delete", "shop").stderr
    secret("set", "spare", "--bind", "probe:key", stdin="value")
    secret("unbind", "probe:key")
    assert secret("delete", "spare").exit_code == 0


def test_rotating_adds_a_key_that_suffices_from_then_on(host, home):
    secret("set", "shop", stdin="value")
    assert "Values re-encrypted: 1." in secret("rotate-key").stdout
    new, _old = (home / "secret.key").read_text().split()
    (home / "secret.key").write_text(new)
    assert host.services.vault.value("shop") == "value"
