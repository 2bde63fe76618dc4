"""From the JSON of an export file to tool specs."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any

from toolhost.accounts.scopes import Grant
from toolhost.errors import InvalidError
from toolhost.modules.libraries import LibrarySpec
from toolhost.text import clip
from toolhost.tools.import_export import writing
from toolhost.tools.import_export.coercion import (
    filled,
    is_blank,
    left_out,
    rows_of,
    tidy_contracts,
    tidy_parameters,
)
from toolhost.tools.import_export.files import ExportFile, read_export
from toolhost.tools.import_export.source import SOURCE_KEYS, Carried, digest
from toolhost.tools.spec import ADMIN_FIELDS, ToolLimits, ToolSpec
from toolhost.tools.types.model import Parameter, name_for_models
from toolhost.validation import invalid_input

MAX_TOOLS_IN_A_FILE = 500
_RIGHTS = ("grants", "limits", "private_hosts")
_OURS = (*writing.OUR_FIELDS, *_RIGHTS)
_KNOWN = {
    *writing.DISCOURSE_FIELDS,
    *writing.CHUNK_FIELDS,
    *_OURS,
    writing.EXTRA_KEY,
    "identifier",
    "rag_uploads",
}


@dataclass(frozen=True)
class IncomingTool:
    source: str
    spec: ToolSpec
    """Without grants, limits or private hosts. Its `model_fields_set` tells what the file mentions."""
    settings: dict[str, Any]
    """The safety settings that the file mentions, those three among them."""
    documents: tuple[str, ...]
    """The names of the files that were attached. An export does not hold their contents."""
    changes: tuple[str, ...]
    """What could not be taken as it was written."""
    left_out: tuple[str, ...]
    libraries: tuple[LibrarySpec, ...] = ()

    @property
    def had_grants(self) -> tuple[Grant, ...]:
        return tuple(self.settings.get("grants", ()))

    @property
    def had_limits(self) -> ToolLimits:
        return ToolLimits.model_validate(self.settings.get("limits", {}))


def read_tool_file(path: str | PathLike[str]) -> ToolSpec:
    file = read_export(path)
    if file.persona is not None:
        raise InvalidError(f"{path} holds a persona. Import it, then run its tools by name.")
    return tools_in(file)[0].spec


def tools_in(file: ExportFile) -> list[IncomingTool]:
    """The one tool of a tool's file, or the `custom_tools` of a persona's."""
    if file.persona is not None:
        entries = file.document.get("custom_tools") or []
        if not isinstance(entries, list) or len(entries) > MAX_TOOLS_IN_A_FILE:
            raise InvalidError(
                f"{file.name}: custom_tools must be a list of up to {MAX_TOOLS_IN_A_FILE} tools."
            )
    elif "ai_tool" in file.document or "script" in file.document:
        entries = [file.document.get("ai_tool", file.document)]
    else:
        raise InvalidError(f"{file.name} is not an export file: it has no `ai_tool`, `agent` or `persona`.")
    is_wrapped = file.persona is None and "ai_tool" in file.document
    beside = left_out(file.document, ("ai_tool", "meta"), " beside `ai_tool`") if is_wrapped else []
    return [_read_entry(entry, file.name, beside) for entry in entries]


def _read_entry(entry: object, source: str, left_out_beside: list[str]) -> IncomingTool:
    if not isinstance(entry, dict):
        raise InvalidError(f"{source}: a tool must be a JSON object.")
    changes: list[str] = []
    ours = our_additions(entry, source)
    own = our_fields(entry, _OURS, source)
    fields = filled(entry, writing.DISCOURSE_FIELDS) | filled(own, writing.OUR_FIELDS)
    fields["parameters"] = tidy_parameters(fields.get("parameters", []))
    if entry.get("secret_contracts") is not None:
        fields["secret_contracts"] = tidy_contracts(fields.get("secret_contracts", []))
    fields |= chunk_sizes(entry, changes)
    if "tool_name" not in fields:
        fields |= _legacy_tool_name(entry, changes)

    label = fields.get("tool_name")
    with invalid_input(f"{source}, tool {clip(label, 100)}" if isinstance(label, str) else source):
        spec = _with_rich_parameters(ToolSpec.model_validate(fields), ours.get("parameters", []), changes)
        carried = Carried.model_validate(ours)
        if carried.source and carried.source.compiled_sha256 == digest(fields["script"]):
            spec = _changed(spec, script=carried.source.script)
        elif carried.source:
            changes.append(
                "The compiled script was edited after the export. It was taken, and not its source."
            )
            carried = Carried()
        # An empty list of grants or hosts says something too.
        mentioned = {key: own[key] for key in ADMIN_FIELDS if own.get(key) not in (None, "")}
        had = _changed(spec, **mentioned)
    if spec.model_name != spec.tool_name:
        changes.append(f"The tool_name is too long for models, which will know it as {spec.model_name}.")
    return IncomingTool(
        source,
        spec,
        settings={key: getattr(had, key) for key in mentioned},
        documents=document_names(entry),
        changes=tuple(changes),
        left_out=(*left_out_beside, *_left_out_of(entry, ours)),
        libraries=carried.libraries,
    )


def _left_out_of(entry: dict[str, Any], ours: dict[str, Any]) -> Iterator[str]:
    yield from left_out(entry, _KNOWN)
    yield from left_out(ours, (*_OURS, *SOURCE_KEYS, "format", "parameters"), f" under `{writing.EXTRA_KEY}`")
    for row in rows_of(entry.get("parameters")):
        if isinstance(row, dict) and isinstance(name := row.get("name"), str):
            yield from left_out(row, Parameter.model_fields, f" of the parameter {name}")
    for row in rows_of(entry.get("secret_contracts")):
        yield from left_out(row, ("alias",), " of a secret contract")


def our_fields(entry: dict[str, Any], keys: Sequence[str], source: str) -> dict[str, Any]:
    """An export has them under a key of their own, and REST has them among the others."""
    beside, under = (
        {key: fields[key] for key in keys if fields.get(key) is not None}
        for fields in (entry, our_additions(entry, source))
    )
    for key in keys:
        if key in beside and key in under and beside[key] != under[key]:
            raise InvalidError(
                f"{source}: {key} has another value under `{writing.EXTRA_KEY}`. Remove one of the two."
            )
    return beside | under


def our_additions(entry: dict[str, Any], source: str) -> dict[str, Any]:
    ours = entry.get(writing.EXTRA_KEY) or {}
    if not isinstance(ours, dict):
        raise InvalidError(f"{source}: `{writing.EXTRA_KEY}` must be a JSON object.")
    if ours.get("format", writing.FORMAT) != writing.FORMAT:
        raise InvalidError(f"{source} was written by a newer toolhost. Upgrade to import it.")
    return ours


def _legacy_tool_name(entry: dict[str, Any], changes: list[str]) -> dict[str, str]:
    """Tools from before the field existed went by their name."""
    name = entry.get("name") if is_blank(entry.get("identifier")) else entry["identifier"]
    if not isinstance(name, str) or is_blank(name):
        return {}
    letters = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    if any(c.isalnum() and not c.isascii() for c in letters) or not re.search(r"\w", letters):
        letters = f"tool_{name_for_models(name)}"
    tool_name = "_".join(re.findall(r"[A-Za-z0-9_]+", letters))
    if tool_name != name:
        changes.append(f"The file has no tool_name, so the tool is called {tool_name}.")
    return {"tool_name": tool_name}


def chunk_sizes(entry: dict[str, Any], changes: list[str]) -> dict[str, Any]:
    sizes = filled(entry, writing.CHUNK_FIELDS)
    tokens, overlap = (sizes.get(key, ToolSpec.model_fields[key].default) for key in writing.CHUNK_FIELDS)
    if isinstance(tokens, int) and isinstance(overlap, int) and not 0 <= overlap < tokens:
        changes.append(f"Fragments of {tokens} tokens cannot overlap by {overlap}: both sizes were left out.")
        return {}
    return sizes


def _with_rich_parameters(spec: ToolSpec, declared: object, changes: list[str]) -> ToolSpec:
    """Puts back each type that was written as one of Discourse's, unless someone edited that since."""
    if not declared:
        return spec
    rich = _changed(spec, parameters=declared).parameters
    written = [writing.plain_parameter(parameter, spec.structs) for parameter in rich]
    as_read = _changed(spec, parameters=tidy_parameters(written)).parameters
    originals: dict[Parameter, Parameter] = dict(zip(as_read, rich, strict=True))
    changes += [
        f"The parameter {plain.name} was edited after the export. The edit was taken, with its plain type."
        for plain in originals
        if plain not in spec.parameters
    ]
    return _changed(
        spec,
        parameters=[originals.get(parameter, parameter) for parameter in spec.parameters],
        script=spec.script.removesuffix(writing.adapter(rich)),
    )


def _changed(spec: ToolSpec, **fields: object) -> ToolSpec:
    """Unlike `ToolSpec.changed`, it keeps track of which fields the file mentions."""
    return ToolSpec.model_validate({key: getattr(spec, key) for key in spec.model_fields_set} | fields)


def document_names(entry: dict[str, Any]) -> tuple[str, ...]:
    uploads = entry.get("rag_uploads")
    rows = [row for row in uploads if isinstance(row, dict)] if isinstance(uploads, list) else []
    return tuple(clip(str(row["original_filename"]), 255) for row in rows if row.get("original_filename"))
