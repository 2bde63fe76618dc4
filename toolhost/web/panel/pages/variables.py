"""Variables: plain values that differ between sites."""

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from toolhost.admin import variables
from toolhost.web.current import current_caller, current_host
from toolhost.web.html.fields import base_version, pasted
from toolhost.web.html.responses import done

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
    variables.save(current_host(), current_caller(), name, pasted(request.form["value"]), new=True)
    return done(f"Saved {name}.")


@blueprint.get("/edit")
def edit() -> str:
    variable = current_host().services.variables.get(request.args["name"])
    return render_template("variables/edit.html", variable=variable, version=variables.version(variable))


@blueprint.post("/edit")
def save() -> ResponseReturnValue:
    name = request.args["name"]
    variables.save(
        current_host(), current_caller(), name, pasted(request.form["value"]), base_version=base_version()
    )
    return done(f"Saved {name}.")


@blueprint.post("/delete")
def delete() -> ResponseReturnValue:
    name, force = request.args["name"], bool(request.form.get("force"))
    variables.delete(current_host(), current_caller(), name, force=force, base_version=base_version())
    return done(f"Deleted {name}.")
