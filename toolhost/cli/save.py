"""toolhost save"""

from pathlib import Path

import click

from toolhost.accounts.caller import CLI
from toolhost.admin import tools
from toolhost.cli.findings import print_breaks, showing_breaks
from toolhost.cli.output import json_option, print_json, say
from toolhost.errors import InvalidError, NotFoundError
from toolhost.host import Toolhost
from toolhost.project.files import read_yaml
from toolhost.project.settings_files import SettingsFile
from toolhost.text import counted
from toolhost.tools.script_file import SCRIPT_SUFFIXES, read_script, tool_name_of
from toolhost.tools.spec import ToolSpec

_FILE = click.Path(dir_okay=False, path_type=Path)
_SETTINGS = SettingsFile("tool", ToolSpec, "tool_name", "script")


@click.command("save")
@click.argument("file", type=_FILE)
@click.option("--name", "tool_name", help="The tool_name. By default, the file's name without its ending.")
@click.option("--description", help="What a model is told of it. A new tool needs one.")
@click.option("--settings", type=_FILE, help="YAML or JSON with other settings, such as `parameters`.")
@click.option("--allow-failures", is_flag=True, help="Save even if that breaks its saved tests.")
@json_option
def save_command(
    file: Path,
    tool_name: str | None,
    description: str | None,
    settings: Path | None,
    allow_failures: bool,
    as_json: bool,
) -> None:
    """Create a tool from a .js or .ts FILE, or save a new version, which keeps the settings not given."""
    if file.suffix.lower() not in SCRIPT_SUFFIXES:
        raise InvalidError(f"{file} is not a .js or .ts file. For an export file, use `toolhost import`.")
    given, script = read_yaml(settings) if settings else {}, read_script(file)
    tool_name = tool_name or str(given.get("tool_name") or tool_name_of(file))
    if description is not None:
        given["description"] = description
    with Toolhost() as host:
        try:
            stored = host.tools.get(tool_name)
        except NotFoundError:
            stored = None
        if not (stored or "description" in given):
            raise InvalidError(f"There is no tool {tool_name} yet. To create it, pass --description.")
        kept = {key: value for key, value in (stored.spec if stored else ()) if key != "script"}
        spec = _SETTINGS.checked(
            kept | given | {"tool_name": tool_name}, settings or file, tool_name, (file, script)
        )
        host.modules.compiler.check_suffix(spec.script, file.suffix)
        with showing_breaks(as_json, "To save it all the same, add --allow-failures."):
            tool, impact = tools.save_if_tests_pass(host, CLI, spec, stored, allow_failures=allow_failures)
    if as_json:
        print_json(
            {"tool_name": tool_name, "version": tool.version, "impact": impact.model_dump(mode="json")}
        )
    elif stored and stored.version == tool.version:
        say(f"Unchanged: {tool_name} (version {tool.version})")
    else:
        print_breaks(impact)
        replayed = f" Replayed {counted(impact.tests, 'test')}." if impact.tests else ""
        say(f"Saved {tool_name} as version {tool.version}.{replayed}")
