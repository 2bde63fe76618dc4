"""Short ways to make and run tools."""

import subprocess
import sys

from toolhost import Context, ToolSpec
from toolhost.accounts.caller import PYTHON, Caller
from toolhost.accounts.scopes import Scopes
from toolhost.tools.run import RunOptions
from toolhost.tools.spec import Tool


def spec_of(script, tool_name="probe", **fields):
    defaults = {"name": tool_name, "description": "A tool under test.", "summary": "Test"}
    return ToolSpec.model_validate({**defaults, "tool_name": tool_name, "script": script, **fields})


def key_caller(key_id=1, **scopes):
    return Caller(kind="key", id=str(key_id), name="test", scopes=Scopes(**scopes))


def store(host, script, tool_name="probe", **fields):
    return host.tools.save(spec_of(script, tool_name, **fields), author="test")


def run_script(host, script, params=None, context=None, options=None, **fields):
    """Runs a script that is not stored. Its params pass as given unless `parameters` declares some."""
    tool = Tool(spec_of(script, **fields), checks_arguments="parameters" in fields)
    options = {"caller": PYTHON, **(options or {})}
    return host.runner.run(tool, params, RunOptions(context=Context(**context or {}), **options))


def run_body(host, body, params=None, **more):
    """Runs `body` as the inside of `async function invoke(params)`, starting on line 1."""
    return run_script(host, f"async function invoke(params) {{ {body}\n}}", params, **more)


def output_of(host, body, params=None, **more):
    run = run_body(host, body, params, **more)
    assert run.error is None, run.error
    return run.output


def cli(*args, stdin=None, cwd=None):
    """The real command, in its own process."""
    command = [sys.executable, "-m", "toolhost", *map(str, args)]
    return subprocess.run(command, input=stdin or "", cwd=cwd, capture_output=True, text=True, timeout=170)
