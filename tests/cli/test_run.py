import json

import pytest

from tests.support.scripts import cli, store

pytestmark = pytest.mark.slow


def test_a_stored_tool_runs_with_converted_arguments(host):
    store(host, "const invoke = (p) => p", parameters=[{"name": "n", "type": "integer", "description": "n"}])
    finished = cli("run", "probe", "-p", "n=3", "--json")
    run = json.loads(finished.stdout)
    assert (finished.returncode, run["output"], run["source"]) == (0, {"n": 3}, "cli")


def test_a_script_file_gets_its_params_as_given_and_prints_only_its_output(home, tmp_path):
    script = tmp_path / "Écho.JS"
    script.write_bytes(
        b"\xef\xbb\xbffunction invoke(p) {\r\n console.log('\x1b[2J'); return [p, context.username] }"
    )
    finished = cli("run", script, "--params", '{"a": 1}', "-p", "b=c=2", "--context", '{"username": "ann"}')
    assert json.loads(finished.stdout) == [{"a": 1, "b": "c=2"}, "ann"]
    assert finished.stderr == "[log] \\u001b[2J\n"


def test_a_failed_run_exits_with_1_and_names_the_line(home, tmp_path):
    (tmp_path / "bad.js").write_text("function invoke() {\n  oops();\n}")
    finished = cli("run", "bad.js", cwd=tmp_path)
    assert (finished.returncode, finished.stdout) == (1, "")
    assert finished.stderr == "Error (script) at line 2, column 3: ReferenceError: oops is not defined\n"


@pytest.mark.parametrize("target", ["nothing", "nothing.js", "nothing.json"])
def test_with_json_even_a_missing_target_prints_json(home, target):
    finished = cli("run", target, "--json")
    assert finished.returncode == 1
    assert target in json.loads(finished.stdout)["error"]["message"]


@pytest.mark.parametrize(
    "usage", [("--params", "{"), ("--params", "[]"), ("-p", "name"), ("--grant", "root")]
)
def test_wrong_usage_exits_with_2(home, usage):
    assert cli("run", "probe", *usage).returncode == 2


def test_a_wrong_setting_is_named(home, monkeypatch):
    monkeypatch.setenv("TOOLHOST_LIMITS_CPU_MS", "fast")
    finished = cli("run", "probe")
    assert (finished.returncode, "limits.cpu_ms" in finished.stderr) == (1, True)


def test_doctor_tries_each_wall(home):
    finished = cli("doctor")
    assert finished.returncode == 0
    assert all(layer in finished.stdout for layer in ("CPU limit", "Heap limit", "System-call filter"))
    assert "Unhandled rejections" in finished.stdout


@pytest.mark.parametrize(
    "usage", [("run",), ("run", "probe", "--params", "{"), ("run", "--odd"), ("chat", "A")]
)
def test_with_json_wrong_usage_prints_json_too(home, usage):
    finished = cli(*usage, "--json")
    assert (finished.returncode, json.loads(finished.stdout)["error"]["kind"]) == (2, "usage")
