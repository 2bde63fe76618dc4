import re
from pathlib import Path

import pytest

from toolhost.accounts.caller import PYTHON
from toolhost.bindings.catalog import BINDINGS
from toolhost.tools import presets
from toolhost.tools.presets import PRESETS
from toolhost.tools.run import RunOptions
from toolhost.tools.spec import Tool


def test_every_script_in_the_folder_is_offered():
    scripts = {file.stem for file in Path(presets.__file__).parent.glob("*.js")}
    assert {preset.spec.tool_name for preset in PRESETS} == scripts


# The web's standards need no example, `tools` and `vars` need other records, and `mcp` has no global.
UNSHOWN = {
    "vars",
    "blobs",
    "buffer",
    "compression",
    "events",
    "exception",
    "mcp",
    "pattern",
    "scope",
    "streams",
    "subtle",
    "tools",
}


@pytest.mark.parametrize("binding", [name for name in BINDINGS if name not in UNSHOWN])
def test_some_preset_uses_each_binding(binding):
    code = re.sub(r"(?m)^\s*//.*", "", "\n".join(preset.spec.script for preset in PRESETS))
    assert any(re.search(rf"\b{name}[.(]", code) for name in BINDINGS[binding].globals)


@pytest.mark.parametrize(
    "preset", [one for one in PRESETS if not one.needs], ids=lambda one: one.spec.tool_name
)
def test_a_preset_that_needs_nothing_passes_its_first_test_run_as_a_draft(host, preset):
    run = host.runner.run(
        Tool(preset.spec), preset.sample, RunOptions(test=True, simulate_writes=True, caller=PYTHON)
    )
    assert run.error is None
    assert run.output
    assert "error" not in run.output
