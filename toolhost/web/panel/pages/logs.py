"""The error log and the audit log."""

from typing import get_args

from flask import Blueprint, render_template, request

from toolhost.jobs.error_log import ErrorSource
from toolhost.web.current import current_host
from toolhost.web.html.fields import filled_in
from toolhost.web.panel.access import open_to_readers

blueprint = Blueprint("logs", __name__, url_prefix="/logs")


@blueprint.get("")
@open_to_readers
def index() -> str:
    page = current_host().services.error_log.list(
        source=filled_in(["source"]).get("source"), after=request.args.get("after")
    )
    return render_template("logs/errors.html", page=page, sources=get_args(ErrorSource))


@blueprint.get("/audit")
def audit() -> str:
    page = current_host().services.audit_log.list(
        search=request.args.get("q", ""), after=request.args.get("after")
    )
    return render_template("logs/audit.html", page=page)
