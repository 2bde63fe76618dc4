"""Secrets. A value goes in and never comes out."""

from flask import Blueprint, flash, jsonify, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from toolhost.tools.spec import ToolSpec
from toolhost.vault.vault import Secret
from toolhost.web.current import current_host
from toolhost.web.panel.access import audit

MAX_OFFERED = 1000
MAX_TOOLS_SHOWN = 20

blueprint = Blueprint("secrets", __name__, url_prefix="/secrets")


@blueprint.get("")
def index() -> str:
    page = current_host().services.vault.list(after=request.args.get("after"))
    return render_template("secrets/index.html", page=page)


@blueprint.get("/new")
def new() -> str:
    return render_template("secrets/new.html")


@blueprint.post("/new")
def create() -> ResponseReturnValue:
    secret = _store_new()
    flash(f"Stored {secret.name}.")
    return redirect(url_for(".edit", name=secret.name))


@blueprint.post("/add")
def add() -> ResponseReturnValue:
    """For the dialog beside a list of secrets."""
    return jsonify(name=_store_new().name)


@blueprint.get("/edit")
def edit() -> str:
    host = current_host()
    secret = host.services.vault.get(request.args["name"])
    names = [user.name for user in secret.used_by if user.kind == "tool" and user.name]
    tools = [host.tools.get(name) for name in names[:MAX_TOOLS_SHOWN]]
    bindings = [
        (tool, alias)
        for tool in tools
        for alias, name in sorted(host.services.vault.bindings(tool.id).items())
        if name == secret.name
    ]
    return render_template(
        "secrets/edit.html", secret=secret, bindings=bindings, more=len(names) - len(tools)
    )


@blueprint.post("/edit")
def save() -> ResponseReturnValue:
    vault = current_host().services.vault
    name = vault.get(request.args["name"]).name
    vault.set(name, _value() or None, _hosts())
    audit("secret.set", name)
    flash("Saved the new value and the hosts." if _value() else "Saved the hosts. The value is unchanged.")
    return redirect(url_for(".edit", name=name))


@blueprint.post("/delete")
def delete() -> ResponseReturnValue:
    name = request.args["name"]
    current_host().services.vault.delete(name)
    audit("secret.delete", name)
    flash(f"Deleted {name}.")
    return redirect(url_for(".index"))


@blueprint.get("/aliases")
def aliases() -> str:
    """What the tools that match the search could be bound by."""
    host, search = current_host(), request.args.get("q", "").strip()
    listed = host.tools.list(search=search, limit=MAX_TOOLS_SHOWN)
    offered = [
        (tool, alias, host.services.vault.bindings(tool.id).get(alias))
        for tool in host.tools.get_many(each.id for each in listed.items)
        for alias in sorted(tool.spec.secret_aliases)
    ]
    return render_template(
        "secrets/aliases.html",
        name=request.args["name"],
        offered=offered,
        search=search,
        has_more=bool(listed.next),
    )


@blueprint.post("/bind/<int:tool_id>")
def bind(tool_id: int) -> ResponseReturnValue:
    tool = current_host().tools.get_by_id(tool_id)
    current_host().services.vault.bind(tool.id, request.form["alias"], request.args["name"])
    return _after_binding(tool.spec, "Bound")


@blueprint.post("/unbind/<int:tool_id>")
def unbind(tool_id: int) -> ResponseReturnValue:
    tool = current_host().tools.get_by_id(tool_id)
    current_host().services.vault.unbind(tool.id, request.form["alias"])
    return _after_binding(tool.spec, "Unbound")


def secret_names() -> list[str]:
    return [secret.name for secret in current_host().services.vault.list(limit=MAX_OFFERED).items]


def _after_binding(spec: ToolSpec, done: str) -> ResponseReturnValue:
    audit("tool.bind", spec.tool_name)
    flash(f"{done} {request.form['alias']} of {spec.name}.")
    return redirect(url_for(".edit", name=request.args["name"]))


def _store_new() -> Secret:
    secret = current_host().services.vault.set(request.form["name"], _value(), _hosts(), new=True)
    audit("secret.set", secret.name)
    return secret


def _value() -> str:
    """A pasted key often brings a line break along, and browsers send each as CRLF."""
    return request.form["value"].replace("\r\n", "\n").strip("\n")


def _hosts() -> list[str]:
    return request.form["hosts"].replace(",", " ").split()
