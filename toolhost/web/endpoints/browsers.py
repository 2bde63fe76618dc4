"""Lets pages of other sites call a resource, as chat clients that run in the browser do."""

from flask import Response, request


def allow_browsers(response: Response) -> Response:
    """No cookie counts here, only the key, so a page gains nothing that it did not bring."""
    response.access_control_allow_origin = "*"
    response.headers["Access-Control-Expose-Headers"] = "Retry-After, X-Should-Retry"
    if request.method == "OPTIONS":
        response.access_control_allow_headers = request.access_control_request_headers
    return response
