"""The host's half of `fetch`. The rest is in sandbox_js/globals/fetch.ts."""

from toolhost.bindings.function import Effect, host_function
from toolhost.bindings.outbound import RequestOptions, send
from toolhost.bindings.scope import RunScope
from toolhost.egress import Cancellation, Redirects
from toolhost.errors import HttpError
from toolhost.text import decoded


class AbortedError(HttpError):
    code = "aborted"


class FetchOptions(RequestOptions):
    method: str = "GET"
    redirect: Redirects = "follow"


@host_function("fetch._send", Effect.READ)
def fetch(scope: RunScope, url: str, options: FetchOptions, number: int = 0) -> dict[str, object]:
    """A request with a signal has a `number`, by which it can be aborted."""
    options.warn_of_unknown(scope, "fetch")
    cancellation = scope.state(Cancellation).part(number)
    try:
        response = send(scope, options.method, url, options, options.redirect, cancellation)
    except HttpError:
        if cancellation.is_cancelled:
            raise AbortedError("The request was aborted.") from None
        raise
    headers = response.headers
    text = decoded(response.body, headers.get("content-type", ""))
    return {
        "status": response.status,
        "statusText": response.reason,
        "url": str(response.url),
        "redirected": response.redirected,
        "headers": headers | {"set-cookie": response.values_of("set-cookie")},
        # One form crosses: text, which most scripts want, wherever the bytes can be had back from it.
        "body": text if text.encode(errors="replace") == response.body else response.body,
    }


@host_function("fetch._abort", Effect.LOCAL)
def abort(scope: RunScope, number: int) -> None:
    scope.state(Cancellation).part(number).cancel()
