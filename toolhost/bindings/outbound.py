"""What `http` and `fetch` share: their options, the tool's rules and the run's count of requests."""

import json
import math
from functools import partial
from typing import Annotated, Any
from urllib.parse import urlencode

from pydantic import BaseModel, BeforeValidator, ConfigDict, NonNegativeFloat

from toolhost.bindings.connections import bound_connection
from toolhost.bindings.scope import RunScope
from toolhost.bindings.secrets import bound_secrets
from toolhost.bindings.utf8 import utf8
from toolhost.egress import Cancellation, Permit, Redirects, Request, Response, SecretGuard
from toolhost.egress.echoes import Echoes
from toolhost.egress.messages import Url
from toolhost.egress.permit import Credential
from toolhost.errors import HttpError, HttpLimitError, InvalidError

_FORM = "application/x-www-form-urlencoded"


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _header_values(headers: object) -> object:
    if not isinstance(headers, dict):
        return headers or {}
    return {name: _header_value(value) for name, value in headers.items() if value is not None}


def _header_value(value: object) -> object:
    if isinstance(value, list):
        return ", ".join(map(_as_text, value))
    return _as_text(value) if isinstance(value, int | float) else value


class RequestOptions(BaseModel):
    model_config = ConfigDict(extra="allow", frozen=True)

    headers: Annotated[dict[str, str], BeforeValidator(_header_values)] = {}
    body: Any = None
    connection: str | None = None
    timeout: NonNegativeFloat | None = None
    """In milliseconds. It can only shorten the site's limit, and 0 leaves that as it is."""

    def warn_of_unknown(self, scope: RunScope, function: str) -> None:
        if self.model_extra:
            unknown = ", ".join(f"`{name}`" for name in self.model_extra)
            known = ", ".join(field.alias or name for name, field in type(self).model_fields.items())
            hint = f"The options are {known}; a header goes inside `headers`."
            scope.log("warn", f"{function} ignored the unknown option {unknown}. {hint}")


def send(
    scope: RunScope,
    method: str,
    url: str,
    options: RequestOptions,
    redirects: Redirects,
    cancellation: Cancellation | None = None,
) -> Response:
    tool, limits = scope.tool, scope.limits
    too_many = HttpLimitError("Tool made too many HTTP requests")
    count_request = partial(scope.spend_one, "http_requests", limits.http_requests, too_many)
    # A request that fails counts too, even one with a bad URL.
    count_request()
    command = f" or with `toolhost set {tool.tool_name} --private-host HOST`" if tool.id else ""
    permit = Permit(
        allowed_hosts=tool.allowed_hosts,
        private_hosts=tool.private_hosts,
        private_hosts_of=f"this tool, on its Access tab in the panel{command}",
        secrets=SecretGuard(filter(None, bound_secrets(scope).values()), tool.script, tool.allowed_hosts),
        seconds=min(limits.http_seconds, (options.timeout or math.inf) / 1000, scope.seconds_left()),
        response_bytes=limits.http_response_bytes,
        count_redirect=count_request,
        cancellation=cancellation or scope.state(Cancellation),
        credential=None if options.connection is None else _credential(scope, options.connection),
        echoes=scope.state(Echoes),
    )
    try:
        return scope.services.egress.send(_request(method, url, options), permit, redirects)
    except HttpError:
        scope.seconds_left()  # If the run's time ran out, that is the cause to report.
        raise


def _credential(scope: RunScope, alias: str) -> Credential:
    def conceal(value: str) -> None:
        scope.state(Echoes).watch_for(value)
        scope.masker.add(value)

    from toolhost.connections.personal import holder_for

    services, connection = scope.services, bound_connection(scope, alias)
    holder = holder_for(connection, scope.caller, scope.context, services.people.find)
    return services.connections.http.credential(connection, conceal, scope.tool.private_hosts, holder)


def _request(method: str, url: str, options: RequestOptions) -> Request:
    headers, body = options.headers, None if method == "GET" else options.body
    if body is not None and not isinstance(body, str | bytes):
        content_type = next(
            (value for name, value in headers.items() if name.lower() == "content-type"), None
        )
        if content_type is None:
            headers = {**headers, "Content-Type": "application/json"}
        body = _form(body) if _FORM in (content_type or "").lower() else _as_text(body)
    return Request(method, Url.parse(url), headers, utf8(body) if isinstance(body, str) else body)


def _form(body: object) -> str:
    """An array repeats its field, and null leaves it out."""
    if not isinstance(body, dict):
        raise InvalidError("A form's body must be an object or a string.")
    fields = [
        (utf8(name), utf8(_as_text(item)))
        for name, value in body.items()
        for item in (value if isinstance(value, list) else [value])
        if item is not None
    ]
    return urlencode(fields)
