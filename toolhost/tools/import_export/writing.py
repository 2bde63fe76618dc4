"""Writes a tool so that Discourse can import and run it, and so that nothing is lost on the way back."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from toolhost.modules.program import MAX_SCRIPT_CHARACTERS
from toolhost.tools.import_export.coercion import tidy_parameter
from toolhost.tools.spec import ToolSpec
from toolhost.tools.types.formats import FORMATS
from toolhost.tools.types.model import Parameter, Struct, ValueType
from toolhost.tools.types.wording import bounds_in_words, default_in_words, outline, sentences

EXTRA_KEY = "toolhost"
FORMAT = 1
DISCOURSE_FIELDS = ("name", "tool_name", "description", "summary", "parameters", "script", "secret_contracts")
CHUNK_FIELDS = ("rag_chunk_tokens", "rag_chunk_overlap_tokens")
OUR_FIELDS = (
    "structs",
    "returns",
    "loading_message",
    "parallel_safe",
    "read_only",
    "requires_approval",
    "approver",
    "allowed_hosts",
    "uses",
    "mcp",
    "tags",
    "connections",
)
# An import takes these only where they are stricter, and else says what the tool had.
# Private hosts stay private.
REPORTED_FIELDS = ("grants", "limits")

_SHARED_SCALARS = ("string", "integer", "number", "boolean")
_ADAPTER = """

// Added by toolhost's export: Discourse passes these parameters as JSON text.
try {
  invoke = ((inner, names) => (params) => {
    const parse = (text) => { try { return JSON.parse(text); } catch (error) { return text; } };
    for (const name of names) {
      const value = params[name];
      if (value !== undefined) params[name] = Array.isArray(value) ? value.map(parse) : parse(value);
    }
    return inner(params);
  })(invoke, %s);
} catch (error) {}
"""
_DEFAULTS_ADAPTER = """

// Added by toolhost's export: Discourse has no defaults.
try {
  invoke = ((inner, defaults) => (params) => {
    for (const [name, value, nullable] of defaults) {
      if (params[name] === undefined || (params[name] === null && !nullable)) params[name] = value;
    }
    return inner(params);
  })(invoke, %s);
} catch (error) {}
"""


def tool_entry(spec: ToolSpec) -> dict[str, Any]:
    """A tool as it stands under `ai_tool`, or with an `identifier` in a persona's `custom_tools`."""
    entry = spec.model_dump(mode="json", include={*DISCOURSE_FIELDS, *CHUNK_FIELDS})
    entry["parameters"] = [plain_parameter(parameter, spec.structs) for parameter in spec.parameters]
    if not spec.mcp and len(script := spec.script + adapter(spec.parameters)) <= MAX_SCRIPT_CHARACTERS:
        entry["script"] = script

    ours = spec.model_dump(mode="json", include={*OUR_FIELDS, *REPORTED_FIELDS}, exclude_defaults=True)
    rich = [
        parameter.model_dump(mode="json", exclude_defaults=True)
        for parameter, plain in zip(spec.parameters, entry["parameters"], strict=True)
        if Parameter.model_validate(tidy_parameter(plain)) != parameter
    ]
    return {**entry, EXTRA_KEY: {"format": FORMAT, **ours, **({"parameters": rich} if rich else {})}}


def plain_parameter(parameter: Parameter, structs: Iterable[Struct]) -> dict[str, Any]:
    """The nearest of Discourse's five types. What that cannot say goes into the description."""
    plain: dict[str, Any] = {"name": parameter.name, "type": _plain_type(parameter)}
    if parameter.type == "array":
        if items := parameter.items:
            plain["item_type"] = _plain_type(items) if items.type != "array" else "string"
        needs_words = items is not None and items != ValueType(type=plain["item_type"])
    else:
        if parameter.enum:
            plain["enum"] = list(parameter.enum)
        needs_words = parameter.type not in (*_SHARED_SCALARS, "enum")

    description = parameter.description
    if needs_words:
        lead = "As JSON text" if _travels_as_json(parameter) else "Type"
        description = sentences(description, f"{lead}: {outline(parameter, structs)}")[:10_000]
    if notes := sentences(bounds_in_words(parameter), default_in_words(parameter)):
        description = sentences(description, notes[0].upper() + notes[1:])[:10_000]
    # Discourse refuses a parameter without a description.
    return plain | {"description": description.strip() or parameter.name, "required": parameter.required}


def adapter(parameters: Sequence[Parameter]) -> str:
    """JavaScript that gives the script its objects and defaults in Discourse too. It may be empty."""
    names = [parameter.name for parameter in parameters if _travels_as_json(parameter)]
    defaults = [
        [one.name, one.default, one.nullable]
        for one in parameters
        if one.default is not None and one.apply_default
    ]
    needed = ((_DEFAULTS_ADAPTER, defaults), (_ADAPTER, names))
    return "".join(template % json.dumps(values) for template, values in needed if values)


def _plain_type(declared: ValueType) -> str:
    return declared.type if declared.type in (*_SHARED_SCALARS, "array") else "string"


def _travels_as_json(parameter: Parameter) -> bool:
    value = parameter.items if parameter.type == "array" else parameter
    return value is not None and value.type not in (*_SHARED_SCALARS, "enum", *FORMATS)
