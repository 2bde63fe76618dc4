"""npm packages. A name may hold a slash, so it travels in the query."""

import re

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from toolhost.admin import packages
from toolhost.modules.packages.bundle import provided_node_modules
from toolhost.web.current import current_caller, current_host
from toolhost.web.html.fields import words_in
from toolhost.web.html.responses import done
from toolhost.web.panel.access import readable

blueprint = readable(Blueprint("packages", __name__, url_prefix="/packages"))


@blueprint.get("")
def index() -> str:
    listed = current_host().modules.used_packages()
    return render_template("packages/index.html", packages=listed, node_modules=provided_node_modules())


@blueprint.get("/show")
def show() -> str:
    modules, name = current_host().modules, request.args["name"]
    package, bundle = modules.packages.get(name), modules.packages.bundle(name)
    return render_template("packages/show.html", package=package, bundle=bundle, users=modules.users(name))


@blueprint.post("/add")
def add() -> ResponseReturnValue:
    """People paste the line that a package's docs give."""
    wanted = re.sub(r"^\s*(npm (i|install)|(pnpm|yarn|bun) add)\s", "", request.form["packages"])
    for change in packages.add(current_host(), current_caller(), words_in(wanted)):
        flash(str(change))
    return redirect(url_for(".index"))


@blueprint.post("/upgrade")
def upgrade() -> ResponseReturnValue:
    name = request.args["name"]
    wanted = [f"{name}@{request.form['range']}"]
    for change in packages.upgrade(current_host(), current_caller(), wanted, force="force" in request.form):
        flash(str(change))
    return redirect(url_for(".show", name=name))


@blueprint.post("/remove")
def remove() -> ResponseReturnValue:
    packages.remove(current_host(), current_caller(), [request.args["name"]])
    return done(f"Removed {request.args['name']}.")
