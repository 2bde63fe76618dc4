"""What an imported tool still needs. Scripts are read as text, so these are hints and decide nothing."""

import json
import re
from collections.abc import Collection, Iterable, Iterator

from toolhost.accounts.scopes import Grant
from toolhost.text import without_comments
from toolhost.tools.import_export.reading import IncomingTool
from toolhost.tools.import_export.report import Todo
from toolhost.tools.spec import ToolSpec
from toolhost.variables import Variables, how_to_set, names_read_by

_FORUM_WRITE = r"\b(?:create(?:Topic|Post|ChatMessage)|edit(?:Post|Topic)|setTags)\s*\("
# Every pattern of a row must be in the script.
_GRANT_SIGNS: list[tuple[Grant, str, list[str]]] = [
    ("forum_admin", "searches private content", [r"""\bwith_private\b(?!["']?\s*:\s*false)"""]),
    ("forum_admin", "reads as another user", [r"\bas_user(?:name|_id)\b"]),
    ("forum_admin", "creates staged users", [r"\bcreateStagedUser\s*\("]),
    (
        "forum_admin",
        "writes as another user",
        [_FORUM_WRITE, r"""[{,]\s*["']?username["']?\s*(?:[,}]|:(?!\s*context\.username\b))"""],
    ),
    ("edit_personas", "changes personas", [r"\bupdate(?:Agent|Persona)\s*\("]),
    ("edit_personas", "changes personas", [r"\bget(?:Agent|Persona)\s*\(", r"\.update\s*\("]),
]
_CUSTOM_FIELD_KEY = r"""\bgetCustomField\s*\([^,]{1,200},[^,]{1,200},\s*["']([^"'\n]{1,256})["']\s*\)"""


def left_to_do(
    incoming: IncomingTool,
    spec: ToolSpec,
    *,
    authored: str,
    bound: Collection[str],
    connected: Collection[str],
    documents: Collection[str],
    has_model: bool,
    variables: Variables,
) -> list[Todo]:
    """`spec` is the tool as it is now stored, with its `bound` aliases and the names of its `documents`.

    `authored` is its script with its libraries.
    """
    # Presets begin with a long comment that lists every call there is.
    code = without_comments(authored)
    return [
        *_secrets(spec, bound),
        *_connections(spec, connected),
        *_variables(code, variables),
        *_documents(incoming, code, documents),
        *_model(code, has_model),
        *_grants(incoming, spec, code),
        *_limits(incoming, spec),
        *_settings_not_taken(incoming, spec),
        *(Todo(kind="dropped", message=message) for message in incoming.left_out),
        *_custom_fields(code),
        *(Todo(kind="changed", message=change) for change in incoming.changes),
    ]


def _secrets(spec: ToolSpec, bound: Collection[str]) -> Iterator[Todo]:
    for alias in spec.secret_aliases:
        if alias not in bound:
            command = f"toolhost secret set {alias} --bind {spec.tool_name}:{alias}"
            message = f"Bind a secret to the alias {alias} on the Access tab, or: {command}"
            yield Todo(kind="secret", message=message)


def documents_to_upload(wanted: Iterable[str], stored: Collection[str], command: str) -> list[Todo]:
    missing = [name for name in wanted if name not in stored]
    message = f"Upload {', '.join(missing)} on the Documents tab, or: {command}"
    return [Todo(kind="documents", message=message, awaits=missing)] if missing else []


def _connections(spec: ToolSpec, bound: Collection[str]) -> Iterator[Todo]:
    for alias in spec.connections:
        if alias not in bound:
            command = f"toolhost connection bind NAME {spec.tool_name}:{alias}"
            message = f"Bind a connection to the alias {alias} on the Access tab, or: {command}"
            yield Todo(kind="connection", message=message)


def _variables(code: str, variables: Variables) -> Iterator[Todo]:
    for name in variables.missing(names_read_by(code)):
        yield Todo(kind="variable", message=f"The variable {name} is not set. {how_to_set(name)}")


def _documents(incoming: IncomingTool, code: str, stored: Collection[str]) -> Iterator[Todo]:
    command = f"toolhost docs add {incoming.spec.tool_name} FILE..."
    if missing := documents_to_upload(incoming.documents, stored, command):
        yield from missing
    elif not stored and re.search(r"\bindex\s*\.\s*(?:search|getFile)\s*\(", code):
        yield Todo(kind="documents", message=f"Upload the documents that the script searches: {command}")


def _model(code: str, has_model: bool) -> Iterator[Todo]:
    if not has_model and re.search(r"\bllm\s*\.\s*generate\s*\(", code):
        yield Todo(
            kind="model", message="Add a model for llm.generate on the Models page, or: toolhost model add"
        )


def _grants(incoming: IncomingTool, spec: ToolSpec, code: str) -> Iterator[Todo]:
    reasons = dict.fromkeys(incoming.had_grants, "had it where it was exported")
    for grant, reason, patterns in _GRANT_SIGNS:
        if all(re.search(pattern, code) for pattern in patterns):
            reasons[grant] = reason
    for grant, reason in reasons.items():
        if grant not in spec.grants:
            yield Todo(
                kind="grant",
                message=f"The tool appears to need the {grant} grant: it {reason}. "
                f"If you trust it, use the Access tab, or: toolhost set {spec.tool_name} --grant {grant}",
                awaits=[grant],
            )


def _limits(incoming: IncomingTool, spec: ToolSpec) -> Iterator[Todo]:
    had = incoming.had_limits.model_dump(exclude_none=True)
    options = [
        f"--{name.replace('_', '-')} {value}"
        for name, value in had.items()
        if getattr(spec.limits, name) != value
    ]
    if options:
        command = f"toolhost set {spec.tool_name} {' '.join(options)}"
        message = f"The tool had limits of its own. To set them here: {command}"
        yield Todo(kind="limits", message=message, awaits=list(had))


def _settings_not_taken(incoming: IncomingTool, spec: ToolSpec) -> Iterator[Todo]:
    for key, wanted in incoming.settings.items():
        if key not in ("grants", "limits") and wanted != getattr(spec, key):
            message = (
                f"The file's {key} ({json.dumps(wanted)}) allows more than is set here, so the tool has "
                f"{json.dumps(getattr(spec, key))}. To change that, use the Access tab, "
                "or: toolhost set --help"
            )
            yield Todo(kind="dropped", message=message)


def _custom_fields(code: str) -> Iterator[Todo]:
    if re.search(r"\bgetCustomField\s*\(", code):
        keys = ", ".join(dict.fromkeys(re.findall(_CUSTOM_FIELD_KEY, code)))
        yield Todo(
            kind="custom_fields",
            message=f"The script reads custom fields{f' ({keys})' if keys else ''}. "
            "Values set in Discourse cannot be seen from here: they read as null until they are set again.",
        )
