"""A site's tools and agents, as the export files that an import takes."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from toolhost.errors import InvalidError
from toolhost.personas.spec import CUSTOM_PREFIX
from toolhost.tools.import_export.coercion import rows_of
from toolhost.tools.import_export.files import ExportFile

if TYPE_CHECKING:
    from toolhost.forum.live.discourse_ai import DiscourseAi

Record = dict[str, Any]

# These repeat another key, or say how Discourse lists the record.
_BOOKKEEPING = {
    *("system", "priority", "features", "user", "user_id", "allowed_group_ids", "default_llm"),
    *("mcp_server_ids", "mcp_server_tool_names", "secret_bindings", "tool_details"),
}
# What nobody has set is not worth a line in the report.
_UNSET = {
    "force_default_llm": False,
    "require_approval": False,
    "compression_threshold": 80,
    "execution_mode": "default",
    "thinking_effort": "default",
}
_EFFORTS = {"minimal": "low", "xhigh": "high", "max": "high"}


@dataclass
class SiteFiles:
    files: list[ExportFile] = field(default_factory=list)
    documents: dict[tuple[str, str], dict[str, str]] = field(default_factory=dict)
    """By the kind and the name of their owner: each document's short URL, by its filename."""


def files_of(site: DiscourseAi, skip: Collection[str] = ()) -> SiteFiles:
    """Discourse's own agents come only if they are enabled. `skip` has tool_names and agents' names."""
    tool_names = {f"{CUSTOM_PREFIX}{tool.get('id')}": _name(tool) for tool in site.tools}
    if unknown := set(skip) - {*tool_names.values(), *map(_name, site.agents)}:
        raise InvalidError(f"The site has no tool or agent named {min(unknown)!r} to skip.")
    kept = {reference: name for reference, name in tool_names.items() if name not in skip}
    found = SiteFiles()
    for tool in site.tools:
        if (name := _name(tool)) not in skip:
            found.files.append(ExportFile(f"The site's tool {name}", {"ai_tool": _settings(tool)}))
            found.documents["tool", name] = _documents(tool)
    for agent in site.agents:
        if (name := _name(agent)) in skip or (agent.get("system") and not agent.get("enabled")):
            continue
        notes: list[str] = []
        entry = _agent(agent, site.group_names, notes)
        entry["tools"] = _tools(agent, kept, tool_names, notes)
        used = {reference for reference, *_ in map(_parts, rows_of(agent.get("tools")))}
        custom = [
            {"identifier": _name(tool), **_settings(tool)}
            for tool in site.tools
            if f"{CUSTOM_PREFIX}{tool.get('id')}" in used & kept.keys()
        ]
        found.files.append(
            ExportFile(f"The site's agent {name}", {"agent": entry, "custom_tools": custom}, notes)
        )
        found.documents["persona", name] = _documents(agent)
    if not found.files:
        raise InvalidError("The site has no tools or agents to import.")
    return found


def _name(record: Record) -> str:
    return str(record.get("tool_name") or record.get("name")).strip()


def _settings(record: Record) -> Record:
    return {
        key: value
        for key, value in record.items()
        if key not in _BOOKKEEPING and (key not in _UNSET or value != _UNSET[key])
    }


def _agent(agent: Record, group_names: dict[int, str], notes: list[str]) -> Record:
    entry = _settings(agent)
    if "tool_details" in agent:
        entry.setdefault("show_thinking", agent["tool_details"])
    if (effort := entry.get("thinking_effort")) not in (None, "low", "medium", "high"):
        entry["thinking_effort"] = _EFFORTS.get(effort)
        notes.append(
            f"Its thinking effort was {effort}, and is {_EFFORTS.get(effort, 'left to the model')} here."
        )
    if isinstance(user := agent.get("user"), dict):
        entry["forum_username"] = user.get("username")
    if isinstance(model := agent.get("default_llm"), dict):
        entry.pop("default_llm_id", None)
        notes.append(f"Its model was {model.get('display_name')}. Choose one on the Model tab.")
    ids = agent.get("allowed_group_ids") or []
    if unknown := [str(number) for number in ids if number not in group_names]:
        notes.append(f"The site lists no group with the id {', '.join(unknown)}, so it is not allowed here.")
    return entry | {"allowed_groups": [group_names[number] for number in ids if number in group_names]}


def _parts(attached: object) -> list[Any]:
    return attached if isinstance(attached, list) and attached else [attached]


def _tools(agent: Record, kept: dict[str, str], names: dict[str, str], notes: list[str]) -> list[list[Any]]:
    """A site names a custom tool by its id, and a file by its name."""
    tools = []
    for reference, *rest in map(_parts, rows_of(agent.get("tools"))):
        if not str(reference).startswith(CUSTOM_PREFIX):
            tools.append([reference, *rest])
        elif reference in kept:
            tools.append([CUSTOM_PREFIX + kept[reference], *rest])
        elif reference in names:
            notes.append(f"Its tool {names[reference]} was skipped, and is not attached.")
        else:
            notes.append(f"Its tool {reference} no longer exists on the site, and is not attached.")
    return tools


def _documents(record: Record) -> dict[str, str]:
    uploads = (row for row in rows_of(record.get("rag_uploads")) if isinstance(row, dict))
    return {str(row.get("original_filename")): str(row.get("short_url")) for row in uploads}
