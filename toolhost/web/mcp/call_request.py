"""A well-formed `tools/call`, read and answered with the SDK's checks but without its event loop.

The loop and the transport take longer than a whole run. Any other message, and so every refusal of a
malformed one, is left to them.
"""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Self

from flask import Response
from mcp import types
from mcp.shared.inbound import MCP_PROTOCOL_VERSION_HEADER, InboundModernRoute, classify_inbound_request
from mcp.types import methods
from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS
from pydantic_core import from_json, to_json

from toolhost.errors import ToolhostError
from toolhost.web.endpoints.resource import JSON, json_response
from toolhost.web.mcp.server import SERVER_INFO, protocol_error

logger = logging.getLogger(__name__)

_METHOD = "tools/call"


@dataclass(frozen=True)
class CallRequest:
    id: int | str
    protocol_version: str
    params: types.CallToolRequestParams

    @classmethod
    def read(cls, headers: Mapping[str, str], body: bytes) -> Self | None:
        """The names of `headers` are in lower case."""
        accepted = headers.get("accept", "").replace(" ", "").split(",")
        if JSON not in accepted or headers.get("content-type", "").partition(";")[0] != JSON:
            return None
        version = headers.get(MCP_PROTOCOL_VERSION_HEADER, types.DEFAULT_NEGOTIATED_VERSION)
        try:
            message = from_json(body)
            request = types.JSONRPCRequest.model_validate(message)
            if request.method != _METHOD:
                return None
            if version not in HANDSHAKE_PROTOCOL_VERSIONS and not isinstance(
                classify_inbound_request(message, headers=headers), InboundModernRoute
            ):
                return None
            methods.validate_client_request(_METHOD, version, request.params)
            params = types.CallToolRequestParams.model_validate(request.params, by_name=False)
        except ValueError:
            return None
        return cls(request.id, version, params)

    def answer(self, call: Callable[[], types.CallToolResult]) -> Response:
        try:
            return self._response(result=self._written(call()))
        except ToolhostError as refusal:
            error = protocol_error(refusal).error
        except Exception:
            logger.exception("An MCP call failed")
            error = types.ErrorData(code=types.INTERNAL_ERROR, message="Internal server error")
        return self._response(error=error.model_dump(exclude_none=True))

    def _written(self, result: types.CallToolResult) -> dict[str, object]:
        """With only what the client's version knows."""
        whole = result.model_dump(mode="json", by_alias=True, exclude_none=True)
        if self.protocol_version not in HANDSHAKE_PROTOCOL_VERSIONS:
            whole["_meta"] = {types.SERVER_INFO_META_KEY: SERVER_INFO}
        return methods.serialize_server_result(_METHOD, self.protocol_version, whole)

    def _response(self, **outcome: object) -> Response:
        return json_response(to_json({"jsonrpc": "2.0", "id": self.id, **outcome}))
