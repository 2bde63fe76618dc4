"""A tool that runs straight from a file: a bare script, or an export."""

import re
from pathlib import Path

from toolhost.errors import InvalidError
from toolhost.modules.program import MAX_SCRIPT_CHARACTERS
from toolhost.tools.import_export.reading import read_tool_file
from toolhost.tools.spec import Tool, ToolSpec
from toolhost.validation import invalid_input

SCRIPT_SUFFIXES = (".js", ".mjs", ".ts", ".mts")
_MAX_BYTES = 4 * MAX_SCRIPT_CHARACTERS + 4


def read_tool(path: Path) -> Tool:
    return _script_tool(path) if path.suffix.lower() in SCRIPT_SUFFIXES else Tool(read_tool_file(path))


def read_script(path: Path) -> str:
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise InvalidError(f"{path} is longer than {MAX_SCRIPT_CHARACTERS:,} characters.")
        return path.read_text("utf-8-sig")
    except OSError as error:
        raise InvalidError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        raise InvalidError(f"{path} is not UTF-8 text (byte {error.start}). Save it as UTF-8.") from None


def tool_name_of(path: Path) -> str:
    return re.sub(r"\W", "_", path.stem, flags=re.ASCII)[:64]


def _script_tool(path: Path) -> Tool:
    script = read_script(path)
    name = tool_name_of(path)
    with invalid_input(str(path)):
        spec = ToolSpec(name=name, tool_name=name, description="A script file.", summary=name, script=script)
    return Tool(spec, checks_arguments=False)
