"""Variables: plain values that differ between sites."""

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from toolhost.admin import variables
from toolhost.web.current import current_caller, current_host
from toolhost.web.panel.fields import base_version

blueprint = Blueprint("variables", __name__, url_prefix="/variables")


@blueprint.get("")
def index() -> str:
    store = current_host().services.variables
    page = store.list(after=request.args.get("after"))
    return render_template("variables/index.html", page=page, awaited=store.awaited())


@blueprint.get("/new")
def new() -> str:
    return render_template("variables/edit.html", variable=None)


@blueprint.post("/new")
def create() -> ResponseReturnValue:
    name = request.form["name"].strip()
    variables.save(current_host(), current_caller(), name, _value(), new=True)
    return _done(f"Saved {name}.")


@blueprint.get("/edit")
def edit() -> str:
    variable = current_host().services.variables.get(request.args["name"])
    return render_template("variables/edit.html", variable=variable, version=variables.version(variable))


@blueprint.post("/edit")
def save() -> ResponseReturnValue:
    name = request.args["name"]
    variables.save(current_host(), current_caller(), name, _value(), base_version=base_version())
    return _done(f"Saved {name}.")


@blueprint.post("/delete")
def delete() -> ResponseReturnValue:
    name, force = request.args["name"], bool(request.form.get("force"))
    variables.delete(current_host(), current_caller(), name, force=force, base_version=base_version())
    return _done(f"Deleted {name}.")


def _done(message: str) -> ResponseReturnValue:
    flash(message)
    return redirect(url_for(".index"))


def _value() -> str:
    """A pasted value often brings a line break along, and browsers send each as CRLF."""
    return request.form["value"].replace("\r\n", "\n").strip("\n")
