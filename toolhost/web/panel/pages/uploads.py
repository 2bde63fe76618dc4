"""The uploads. A link opens its file to anyone, so read-only accounts do not see them."""

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue
from pydantic import BaseModel, Field

from toolhost.admin import uploads
from toolhost.text import counted
from toolhost.web.current import current_caller, current_host
from toolhost.web.html.responses import done

blueprint = Blueprint("uploads", __name__, url_prefix="/uploads")


class _Age(BaseModel):
    days: int = Field(ge=1, le=uploads.MAX_DAYS)


@blueprint.get("")
def index() -> str:
    page = current_host().services.uploads.list(
        search=request.args.get("q", ""), after=request.args.get("after")
    )
    return render_template("uploads/index.html", page=page)


@blueprint.post("/<int:upload_id>/delete")
def delete(upload_id: int) -> ResponseReturnValue:
    return _deleted(uploads.delete(current_host(), current_caller(), upload_id))


@blueprint.post("/delete-file")
def delete_file() -> ResponseReturnValue:
    return _deleted(uploads.delete(current_host(), current_caller(), request.form["url"]))


@blueprint.post("/delete-old")
def delete_old() -> ResponseReturnValue:
    age = _Age.model_validate(request.form.to_dict())
    return _deleted(uploads.delete_older_than(current_host(), current_caller(), age.days))


def _deleted(count: int) -> ResponseReturnValue:
    return done(f"Deleted {counted(count, 'upload')}.", ".index", q=request.form.get("q") or None)
