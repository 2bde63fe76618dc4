"""The one shape of an error."""

from flask import Flask, Response, request
from pydantic import BaseModel, Field
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from toolhost.errors import OutdatedError, RateLimitedError, ToolhostError
from toolhost.text import storable
from toolhost.web.endpoints.resource import json_response
from toolhost.web.statuses import status_of

OPENAI_PREFIX = "/v1"

_CODES = {400: "invalid", 404: "not_found", 405: "method_not_allowed", 413: "limit", 500: "internal"}
_OPENAI_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}


class Problem(BaseModel):
    code: str = Field(description="Stable, for programs.")
    message: str = Field(description="Names the cause and, where there is one, the fix.")


class Error(BaseModel):
    error: Problem


class OpenAIProblem(Problem):
    type: str
    param: None = None


class OpenAIError(BaseModel):
    """OpenAI's shape, which is ours with two more fields."""

    error: OpenAIProblem


def register_error_handlers(app: Flask) -> None:
    app.register_error_handler(ToolhostError, error_response)
    app.register_error_handler(HTTPException, _http_error_response)


def error_body(status: int, code: str, message: str) -> Error | OpenAIError:
    message = storable(message)
    if _is_for_openai():
        kind = _OPENAI_TYPES.get(status, "invalid_request_error" if status < 500 else "server_error")
        return OpenAIError(error=OpenAIProblem(code=code, message=message, type=kind))
    return Error(error=Problem(code=code, message=message))


def error_response(error: ToolhostError) -> Response:
    status = status_of(error)
    if status == 422 and _is_for_openai():
        status = 400
    if isinstance(error, OutdatedError):
        status = 412
    response = json_response(error_body(status, error.code, str(error)), status)
    if status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    if isinstance(error, RateLimitedError):
        response.headers["Retry-After"] = str(error.retry_after)
    return response


def _is_for_openai() -> bool:
    return request.path.startswith(f"{OPENAI_PREFIX}/")


def _http_error_response(error: HTTPException) -> Response:
    status, message = error.code or 500, error.description or error.name
    if isinstance(error, RequestEntityTooLarge):
        message = f"A request's body can have at most {request.max_content_length:,} bytes."
    response = json_response(error_body(status, _CODES.get(status, "refused"), message), status)
    response.headers.update(header for header in error.get_headers() if header[0] != "Content-Type")
    return response
