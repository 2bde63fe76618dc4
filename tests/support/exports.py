"""Export files as Discourse writes them."""

import json

from tests.support.signatures import SCRIPT
from toolhost.tools.import_export.files import parse_export
from toolhost.tools.import_export.writing import tool_entry


def entry_of(tool_name="echo", **fields):
    defaults = {"name": tool_name.title(), "description": "Echoes.", "summary": "Echo", "script": SCRIPT}
    return {"tool_name": tool_name, **defaults, "parameters": [], **fields}


def file_of(document, name="file.json"):
    return parse_export(json.dumps(document).encode(), name)


def tool_file(tool_name="echo", **fields):
    return file_of({"ai_tool": entry_of(tool_name, **fields)})


def file_for(spec):
    """The export file of a classic tool."""
    return {"ai_tool": tool_entry(spec)}
