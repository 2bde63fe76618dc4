"""Loads a package in the sandbox, to learn whether a tool could. It reaches nothing, and leaves no record."""

import time
from typing import Any

from toolhost.accounts.caller import PYTHON
from toolhost.bindings.catalog import find_function
from toolhost.bindings.function import Effect
from toolhost.errors import DeniedError
from toolhost.modules.program import Program
from toolhost.sandbox.invocation import Answer, Failure
from toolhost.tools.host_calls import HostCalls
from toolhost.tools.invocations import invocation_for
from toolhost.tools.nested import NestedRuns
from toolhost.tools.run import RunOptions
from toolhost.tools.runner import Runner
from toolhost.tools.spec import Tool, ToolSpec

# More than the defaults, as a tool may raise its own limits for a large package.
_LIMITS = {"cpu_ms": 10_000, "heap_mb": 64, "wall_seconds": 60}
_NAME = "package_check"
_LABELS = dict.fromkeys(("name", "tool_name", "description", "summary"), _NAME)


def failure_of_loading(runner: Runner, program: Program) -> Failure | None:
    tool = Tool(ToolSpec.model_validate({**_LABELS, "script": program.source}))
    services, options = runner.services, RunOptions(caller=PYTHON)
    limits = services.settings.limits.model_copy(update=_LIMITS)
    nested = NestedRuns(tool, options, runner.tools.used_by, runner.run_any)
    calls = HostCalls.for_run(
        services, runner.agents, nested, tool, options, limits, run_id=_NAME, seed=0, started=time.monotonic()
    )

    def answer(name: str, args: list[Any]) -> Answer:
        called = str(args[0]) if name == "_start" and args else name
        function = find_function(called)
        if function and function.effect is not Effect.LOCAL and not called.startswith(("crypto.", "subtle.")):
            return Answer(f"It calls {called} as it loads.", DeniedError.code)
        return calls.answer(name, args)

    return runner.sandbox.run(invocation_for(tool, program, "null", options, limits), answer)[0].failure
