"""Running a stored tool: the path that most requests take."""

import re
from collections.abc import Iterable
from functools import partial
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Response, request
from pydantic import Field

from toolhost.accounts.caller import Caller
from toolhost.accounts.keys import ApiKey
from toolhost.context import Context
from toolhost.errors import InvalidError, ToolhostError
from toolhost.host import Toolhost
from toolhost.tools.run import Run, RunError, Source
from toolhost.web.authorization import run_options, runnable_tool
from toolhost.web.current import current_host
from toolhost.web.endpoints.access import admitted_key, bearer_token, current_key
from toolhost.web.endpoints.inputs import Input, parse_body
from toolhost.web.endpoints.resource import JSON, Resource, json_response
from toolhost.web.endpoints.shortcuts import raise_failure_of_shortcut, small_body

resource = Resource("Running tools", scope="tools")
resource.before_request(raise_failure_of_shortcut)

IDEMPOTENCY_HEADER = "Idempotency-Key"
MAX_TOKEN_LENGTH = 255
_REFUSAL_STATUSES = {"arguments": 422, "busy": 503}
_RUN_PATH = re.compile(rf"{resource.url_prefix}/tools/(\w+)/run", re.ASCII)


class RunRequest(Input):
    params: Any = Field(default=None, description="The tool's arguments, as an object.")
    context: Context | None = None


class CodedRunError(RunError):
    code: str


class RefusedRun(Run):
    """A Run that also has the shape of every other error."""

    error: CodedRunError


class NotStartedError(ToolhostError):
    def __init__(self, run: Run, error: RunError) -> None:
        super().__init__(error.message)
        self.run = RefusedRun(**{**dict(run), "error": CodedRunError(**dict(error), code=error.kind)})


@resource.operation(
    "POST /tools/<tool_name>/run",
    answer=Run,
    headers={IDEMPOTENCY_HEADER: "For 24 hours, a request with the same value gets the first one's result."},
)
def run_tool(tool_name: str, body: RunRequest) -> Response:
    """Run a tool

    The answer is 200 whatever the script did. If it never started, the answer is 422 (bad arguments) or
    503 (busy), with a Run whose `error` also has a `code`.
    """
    host, key = current_host(), current_key()
    work = partial(_run_as_json, host, key, tool_name, body)
    token = request.headers.get(IDEMPOTENCY_HEADER)
    if token is None:
        return json_response(work())
    if not 0 < len(token) <= MAX_TOKEN_LENGTH:
        raise InvalidError(f"An {IDEMPOTENCY_HEADER} has 1 to {MAX_TOKEN_LENGTH} characters.")
    asked = f"{tool_name}/".encode() + request.get_data()
    return json_response(host.services.idempotency.once(key.id, token, asked, work))


def run_shortcut(host: Toolhost, environ: WSGIEnvironment) -> WSGIApplication | None:
    route = _RUN_PATH.fullmatch(environ["PATH_INFO"])
    if not route or "HTTP_IDEMPOTENCY_KEY" in environ:
        return None
    key = admitted_key(host.services, bearer_token(environ), "tools")
    answer = _run_as_json(host, key, route[1], parse_body(RunRequest, small_body(environ)))

    def respond(_environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        start_response("200 OK", [("Content-Type", JSON), ("Content-Length", str(len(answer)))])
        return [answer]

    return respond


def _run_as_json(host: Toolhost, key: ApiKey, tool_name: str, body: RunRequest) -> bytes:
    return run_for(host, key.caller, tool_name, body.params, "rest", body.context).model_dump_json().encode()


def run_for(
    host: Toolhost,
    caller: Caller,
    tool_name: str,
    params: object,
    source: Source,
    context: Context | None = None,
) -> Run:
    """Raises only if the script never started."""
    tool = runnable_tool(host.tools, caller.scopes, tool_name)
    run = host.runner.run(tool, params, run_options(caller, source, context))
    # A host call can fail in these ways too, and by then the script may have had its effects.
    if run.error and run.error.kind in _REFUSAL_STATUSES and not run.calls:
        raise NotStartedError(run, run.error)
    return run


def refusal_response(error: NotStartedError) -> Response:
    response = json_response(error.run, _REFUSAL_STATUSES[error.run.error.kind])
    if response.status_code == 503:
        response.headers["Retry-After"] = "1"
    return response


resource.register_error_handler(NotStartedError, refusal_response)
