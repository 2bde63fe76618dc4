"""What the response of every page gets: safe headers, and errors in a form that its reader can show."""

import logging
from typing import Any

from flask import Response, flash, jsonify, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from pydantic import ValidationError
from werkzeug.exceptions import HTTPException
from werkzeug.http import HTTP_STATUS_CODES

from toolhost.errors import ToolhostError
from toolhost.web.html.problems import lead_of, plainly, problems_in
from toolhost.web.statuses import status_of

logger = logging.getLogger(__name__)

_HEADERS = {
    # Monaco writes style elements. Images from other hosts would let a model's text report who reads it.
    "Content-Security-Policy": (
        "default-src 'self'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
        "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def from_script() -> bool:
    """Whether htmx or our own `send` made the request, and not the browser's navigation."""
    return "HX-Request" in request.headers


def done(message: str, endpoint: str = ".index", /, **values: Any) -> ResponseReturnValue:
    """Ends a form's action: goes to a page, which shows the message."""
    flash(message)
    return redirect(url_for(endpoint, **values))


def finish_response(response: Response) -> Response:
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    if from_script() and response.status_code in (302, 303):
        # The browser would follow the redirect unseen, and htmx would put a whole page into a part of one.
        response.headers["HX-Redirect"] = response.headers.pop("Location")
        response.status_code = 200
        response.set_data(b"")
    return response


def show_error(error: Exception, *, in_panel: bool = True) -> ResponseReturnValue:
    status, message = _status_and_message(error)
    if from_script():
        problems = [problem.model_dump() for problem in problems_in(error)]
        return jsonify(error={"message": message, "lead": lead_of(error), "problems": problems}), status
    if status == 401:
        wanted = request.script_root + request.full_path.rstrip("?") if request.method == "GET" else None
        return redirect(url_for("panel.account.sign_in" if in_panel else "sign_in.sign_in", next=wanted))
    title = HTTP_STATUS_CODES[status].capitalize()
    template = "error.html" if in_panel else "account/error.html"
    return render_template(template, status=status, title=title, message=message), status


def _status_and_message(error: Exception) -> tuple[int, str]:
    if isinstance(error, ToolhostError):
        return status_of(error), plainly(error)
    if isinstance(error, ValidationError):
        return 422, plainly(error)
    if isinstance(error, HTTPException):
        return error.code or 500, error.description or error.name
    logger.error("%s %s failed", request.method, request.endpoint, exc_info=error)
    return 500, "Something went wrong on our side. The server's log has the cause."
