"""Exports a tool as the one classic script that Discourse can run, or says why there is none."""

from collections.abc import Iterator
from typing import Any

from toolhost.bindings.catalog import BINDINGS
from toolhost.modules.program import MAX_SCRIPT_CHARACTERS, Compiled, Program
from toolhost.modules.service import Modules
from toolhost.tools.import_export.source import REASONS_KEY, digest
from toolhost.tools.import_export.writing import EXTRA_KEY, adapter, tool_entry
from toolhost.tools.spec import Tool

_HASHES = ("sha256", "sha1", "md5", "hmacSha256", "hmacSha1")
# Our globals that Discourse has too, with their members there. None where it has all of ours.
_IN_DISCOURSE: dict[str, tuple[str, ...] | None] = {
    "chain": ("setCustomRaw", "streamCustomRaw"),
    "console": None,
    "context": None,
    "crypto": (
        *(name + form for name in _HASHES for form in ("", "Base64", "Bytes") if name + form != "md5Bytes"),
        *("base64Encode", "base64Decode", "base64UrlEncode", "base64UrlDecode"),
        *("signRsaSha256", "signRsaSha1", "randomBytes"),
    ),
    "discourse": None,
    "http": ("get", "post", "put", "patch", "delete"),
    "index": ("search", "getFile"),
    "llm": ("truncate", "generate"),
    "secrets": ("get",),
    "sleep": None,
    "upload": ("create", "getUrl", "getBase64"),
}
_ONLY_IN_OUR_CONTEXT = ("context.attachments", "context.caller", "context.conversation_id")
_ONLY_OUR_HTTP_OPTIONS = ("followRedirects", "timeout")
_OUR_GLOBALS = {name for binding in BINDINGS.values() for name in binding.globals}
# In a block, as Discourse may evaluate a script twice. It always calls `details`.
_LINKED = """\
// Compiled by toolhost's export. The source is under `toolhost` in the export file.
{
%s
globalThis.details ||= () => "";
}
"""


def export_tool(tool: Tool, modules: Modules) -> dict[str, Any]:
    """The whole of a stored tool's export file."""
    return {"ai_tool": exported_entry(tool, modules)}


def exported_entry(tool: Tool, modules: Modules) -> dict[str, Any]:
    spec, compiled, entry = tool.spec, tool.compiled or Compiled(tool.spec.script), tool_entry(tool.spec)
    program, ours = modules.program(compiled), entry[EXTRA_KEY]
    if names := sorted(name for name, module in program.modules.items() if module.is_library):
        ours["libraries"] = [
            modules.libraries.get(name.partition("/")[2]).spec.model_dump() for name in names
        ]
    script = entry["script"]
    if compiled.code is not None:
        linked = "\n".join([*(part.decode() for part in program.before), program.script])
        script = (_LINKED % linked if compiled.is_module else linked) + adapter(spec.parameters)
    reasons = list(_reasons_against(script, compiled.code or spec.script, program, modules))
    if spec.connections:
        reasons.append("It uses a connection, which Discourse lacks.")
    if reasons:
        ours[REASONS_KEY] = reasons
    elif compiled.code is not None:
        entry["script"] = script
        ours["source"] = {"script": spec.script, "compiled_sha256": digest(script)}
    return entry


def reasons_in(document: dict[str, Any]) -> list[str]:
    """A sentence for each thing that keeps a tool of this export file from running in Discourse."""
    entries = [document["ai_tool"]] if "ai_tool" in document else document["custom_tools"]
    return [
        f"{entry['tool_name']} cannot run in Discourse. {reason}"
        for entry in entries
        for reason in entry[EXTRA_KEY].get(REASONS_KEY, ())
    ]


def _reasons_against(script: str, own_code: str, program: Program, modules: Modules) -> Iterator[str]:
    fits = len(script) <= MAX_SCRIPT_CHARACTERS
    if not fits:
        yield (
            f"With what it imports it has {len(script):,} characters, "
            f"and Discourse takes {MAX_SCRIPT_CHARACTERS:,}."
        )
    authored = [(one.name, one.code) for one in program.modules.values() if one.is_library]
    packaged = [
        (one.origin if one.is_package else one.name, one.code)
        for one in program.modules.values()
        if fits and not one.is_library
    ]
    for name, code in (("The script", own_code), *authored, *packaged):
        needs = modules.compiler.needs_of(code)
        if lacking := sorted({lacked for each in needs.names if (lacked := _lacked_by_discourse(each))}):
            yield f"{name} uses {', '.join(lacking)}, which Discourse lacks."
        # A package may offer asynchronous functions that nobody calls.
        is_async = needs.is_async or any(each.partition(".")[0] == "Promise" for each in needs.names)
        if is_async and (name, code) not in packaged:
            yield f"{name} is asynchronous, and Discourse does not wait for a promise."


def _lacked_by_discourse(name: str) -> str | None:
    owner, _, member = name.partition(".")
    if option := member.partition(".")[2]:
        return f"a request's {option}" if owner == "http" and option in _ONLY_OUR_HTTP_OPTIONS else None
    if owner not in _IN_DISCOURSE:
        return owner if owner in _OUR_GLOBALS else None
    members = _IN_DISCOURSE[owner]
    is_lacking = name in _ONLY_IN_OUR_CONTEXT or (member and members is not None and member not in members)
    return name if is_lacking else None
