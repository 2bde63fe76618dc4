"""`http`: blocking requests, as in Discourse."""

import base64
from typing import Annotated

from pydantic import BeforeValidator, Field

from toolhost.bindings.function import Effect, HostFunction, host_function
from toolhost.bindings.outbound import RequestOptions, send
from toolhost.bindings.scope import RunScope
from toolhost.egress.messages import BadUrlError
from toolhost.text import decoded

Truthy = Annotated[bool, BeforeValidator(bool)]


class HttpOptions(RequestOptions):
    base64_encode: Truthy = Field(default=False, alias="base64Encode")
    follow_redirects: Truthy = Field(default=False, alias="followRedirects")


_NO_OPTIONS = HttpOptions()


def _verb(method: str) -> HostFunction:
    name = f"http.{method.lower()}"

    @host_function(name, Effect.READ)
    def request(scope: RunScope, url: str, options: HttpOptions = _NO_OPTIONS) -> dict[str, object]:
        options.warn_of_unknown(scope, name)
        if method == "GET" and options.body not in (None, ""):
            # Discourse sends none either, and many servers refuse a GET that has one.
            scope.log(
                "warn", "http.get did not send its `body`. Put the values in the URL, or use http.post."
            )
        try:
            response = send(scope, method, url, options, "follow" if options.follow_redirects else "manual")
        except BadUrlError as error:
            # Discourse answers so, and its tools may count on it.
            scope.log("warn", f"{name} returned {{}}. {error}")
            return {}
        headers = response.headers
        if options.base64_encode:
            body = base64.b64encode(response.body).decode()
        else:
            body = decoded(response.body, headers.get("content-type", ""))
        return {"status": response.status, "body": body, "headers": headers}

    return request


get = _verb("GET")
post = _verb("POST")
put = _verb("PUT")
patch = _verb("PATCH")
delete = _verb("DELETE")
