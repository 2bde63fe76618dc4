"""What a redirect makes of a request, as in the Fetch standard."""

import re
from dataclasses import replace

from ada_url import join_url

from toolhost.egress.messages import Request, Response, Url
from toolhost.egress.secret_guard import SecretGuard
from toolhost.errors import HttpError

_REDIRECT_STATUSES = (301, 302, 303, 307, 308)
_CREDENTIAL_HEADER = re.compile("auth|cookie|key|token|secret|password|signature|session", re.IGNORECASE)


def is_redirect(response: Response) -> bool:
    return response.status in _REDIRECT_STATUSES and bool(response.values_of("location"))


def redirected(request: Request, response: Response, secrets: SecretGuard) -> Request:
    try:
        url = Url.parse(join_url(str(request.url), response.values_of("location")[0]))
    except ValueError:
        raise HttpError(f"{request.url.authority} redirected to a URL that cannot be parsed.") from None

    headers = request.headers
    if url.origin == request.url.origin:
        url = replace(url, login=url.login or request.url.login)
    else:
        headers = {
            name: value
            for name, value in headers.items()
            if not _CREDENTIAL_HEADER.search(name) and not secrets.finds_secret_in(value)
        }
    if not _turns_into_get(request.method, response.status):
        return replace(request, url=url, headers=headers)
    about_no_body = {
        name: value for name, value in headers.items() if not name.lower().startswith("content-")
    }
    return Request("GET", url, about_no_body)


def _turns_into_get(method: str, status: int) -> bool:
    return (status == 303 and method != "HEAD") or (status in (301, 302) and method == "POST")
