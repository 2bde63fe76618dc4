"""How a tool that was picked from an MCP server runs. The runner makes these calls; no script has them."""

from __future__ import annotations

import json
import mimetypes
from typing import TYPE_CHECKING, Any

from toolhost.bindings import upload
from toolhost.bindings.connections import bound_connection
from toolhost.bindings.function import Effect, host_function
from toolhost.bindings.scope import RunScope
from toolhost.connections.mcp.spec import ALIAS, server_of
from toolhost.errors import BlockedError, DeniedError, LimitError, ToolFailedError
from toolhost.sandbox.values import check_nesting
from toolhost.uploads import Upload
from toolhost.vault.hosts import is_url_listed

if TYPE_CHECKING:
    from mcp import types

FILES_KEY = "attachments"
NOT_SENT = "Simulated: the call was not sent, since the server does not mark this tool as read-only."


def _simulate_read(scope: RunScope, name: str, arguments: dict[str, Any]) -> object:
    return _call(scope, arguments, simulated=True)


@host_function("mcp.read", Effect.READ, simulation=_simulate_read)
def read(scope: RunScope, name: str, arguments: dict[str, Any]) -> object:
    """`name` is for the trace and for a replay. What is called follows from the tool alone."""
    return _call(scope, arguments, simulated=False)


@host_function("mcp.call", Effect.WRITE, simulation=lambda _scope, _name, _arguments: NOT_SENT)
def call(scope: RunScope, name: str, arguments: dict[str, Any]) -> object:
    return _call(scope, arguments, simulated=False)


def _call(scope: RunScope, arguments: dict[str, Any], *, simulated: bool) -> object:
    """With `simulated`, the call is sent, and its files are not stored."""
    # Here, so that a replay does without the SDK.
    from toolhost.connections.mcp.service import Asker

    tool, caller, limits = scope.tool, scope.caller, scope.limits
    if tool.mcp is None:
        raise DeniedError("Permission denied: this tool was not picked from an MCP server.")
    connection = bound_connection(scope, ALIAS)
    if tool.allowed_hosts and not is_url_listed(tool.allowed_hosts, server_of(connection).url):
        raise BlockedError(f"The MCP server {connection.name} is not among this tool's allowed hosts.")
    key = (caller.reference, caller.on_behalf_of(scope.context), scope.turn.conversation_id)
    asker = Asker(key, scope.masker, scope.seconds_left(), limits.http_response_bytes)
    scope.spend("http_requests")
    result = scope.services.connections.mcp.call(connection, tool.mcp, arguments, asker)
    if result.is_error:
        said = "\n".join(block.text for block in result.content if block.type == "text")
        raise ToolFailedError(said or "The tool failed without saying why.")
    output = scope.masker.mask(_output_of(scope, result, simulated))
    check_nesting(output, limits.nesting)
    if (size := len(json.dumps(output, ensure_ascii=False).encode())) > limits.result_bytes:
        raise LimitError(f"The result has {size:,} bytes; the limit is {limits.result_bytes:,}.")
    return output


def _output_of(scope: RunScope, result: types.CallToolResult, simulated: bool) -> object:
    structured = result.structured_content
    # Beside structured content, text repeats it for older clients.
    blocks = [block for block in result.content if structured is None or block.type != "text"]
    texts = [_as_markdown(scope, block, simulated) for block in blocks]
    if structured is None:
        return "\n\n".join(texts) if texts else None
    if not texts:
        return structured
    schema = (scope.tool.mcp and scope.tool.mcp.output_schema) or {}
    if isinstance(structured, dict) and FILES_KEY not in structured and _takes_any_key(schema):
        return {**structured, FILES_KEY: texts}
    scope.log("warn", "The result's schema has no room for what came with it:\n" + "\n".join(texts))
    return structured


def _takes_any_key(schema: dict[str, Any]) -> bool:
    return schema.get("additionalProperties", True) in (True, {})


def _as_markdown(scope: RunScope, block: types.ContentBlock, simulated: bool) -> str:
    if block.type == "text":
        return block.text
    if block.type == "resource_link":
        return " ".join(filter(None, [f"[{block.name}]({block.uri})", block.description]))
    if block.type != "resource":
        return _uploaded(scope, block.type, block.mime_type, block.data, simulated)
    if blob := getattr(block.resource, "blob", None):
        return _uploaded(scope, "file", block.resource.mime_type, blob, simulated)
    return str(getattr(block.resource, "text", ""))


def _uploaded(scope: RunScope, stem: str, media_type: str | None, data: str, simulated: bool) -> str:
    filename = stem + (mimetypes.guess_extension((media_type or "").partition(";")[0].strip()) or ".bin")
    match upload.create.call(scope, [filename, data], simulated=simulated):
        case Upload(short_url=url):
            return f"![{stem}]({url})" if (media_type or "").startswith("image/") else f"[{filename}]({url})"
        case refusal:
            assert isinstance(refusal, dict)
            return f"[{filename} was left out. {refusal['error']}]"
