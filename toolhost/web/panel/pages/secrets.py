"""Secrets. A value goes in and never comes out."""

from typing import NamedTuple

from flask import Blueprint, jsonify, render_template, request
from flask.typing import ResponseReturnValue

from toolhost.admin import secrets, tools
from toolhost.tools.spec import StoredTool, ToolSpec
from toolhost.vault.vault import Secret
from toolhost.web.current import current_caller, current_host
from toolhost.web.html.fields import base_version, pasted, words_in
from toolhost.web.html.responses import done

MAX_OFFERED = 1000
MAX_TOOLS_SHOWN = 20

blueprint = Blueprint("secrets", __name__, url_prefix="/secrets")


class Alias(NamedTuple):
    tool: StoredTool
    name: str
    bound_to: str | None
    version: str
    """Of the tool's bindings."""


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
    return done(f"Stored {secret.name}.", ".edit", name=secret.name)


@blueprint.post("/add")
def add() -> ResponseReturnValue:
    """For the dialog beside a list of secrets."""
    return jsonify(name=_store_new().name)


@blueprint.get("/edit")
def edit() -> str:
    host = current_host()
    secret = host.services.vault.get(request.args["name"])
    names = [user.name for user in secret.used_by if user.kind == "tool" and user.name]
    users = [host.tools.get(name) for name in names[:MAX_TOOLS_SHOWN]]
    return render_template(
        "secrets/edit.html",
        secret=secret,
        version=secrets.version(secret),
        bindings=[alias for tool in users for alias in _aliases_of(tool) if alias.bound_to == secret.name],
        more=len(names) - len(users),
    )


@blueprint.post("/edit")
def save() -> ResponseReturnValue:
    name = current_host().services.vault.get(request.args["name"]).name
    value, hosts = pasted(request.form["value"]), words_in(request.form["hosts"])
    secrets.save(current_host(), current_caller(), name, value or None, hosts, base_version=base_version())
    return done(
        "Saved the new value and the hosts." if value else "Saved the hosts. The value is unchanged.",
        ".edit",
        name=name,
    )


@blueprint.post("/delete")
def delete() -> ResponseReturnValue:
    name = request.args["name"]
    secrets.delete(current_host(), current_caller(), name, base_version=base_version())
    return done(f"Deleted {name}.")


@blueprint.get("/aliases")
def aliases() -> str:
    """What the tools that match the search could be bound by."""
    host, search = current_host(), request.args.get("q", "").strip()
    listed = host.tools.list(search=search, limit=MAX_TOOLS_SHOWN)
    found = host.tools.get_many(each.id for each in listed.items)
    offered = [alias for tool in found for alias in _aliases_of(tool)]
    return render_template(
        "secrets/aliases.html",
        name=request.args["name"],
        offered=offered,
        subject="secret",
        search=search,
        has_more=bool(listed.next),
    )


@blueprint.post("/bind/<int:tool_id>")
def bind(tool_id: int) -> ResponseReturnValue:
    alias, name = request.form["alias"], request.args["name"]
    tool = tools.bind(current_host(), current_caller(), tool_id, alias, name, base_version=base_version())
    return _after_binding(tool.spec, "Bound")


@blueprint.post("/unbind/<int:tool_id>")
def unbind(tool_id: int) -> ResponseReturnValue:
    tool = tools.unbind(
        current_host(), current_caller(), tool_id, request.form["alias"], base_version=base_version()
    )
    return _after_binding(tool.spec, "Unbound")


def secret_names() -> list[str]:
    return [secret.name for secret in current_host().services.vault.list(limit=MAX_OFFERED).items]


def _aliases_of(tool: StoredTool) -> list[Alias]:
    bindings = current_host().tools.bindings(tool.id)
    version = tools.bindings_version(bindings)
    return [Alias(tool, alias, bindings.get(alias), version) for alias in sorted(tool.spec.secret_aliases)]


def _after_binding(spec: ToolSpec, verb: str) -> ResponseReturnValue:
    return done(f"{verb} {request.form['alias']} of {spec.name}.", ".edit", name=request.args["name"])


def _store_new() -> Secret:
    value, hosts = pasted(request.form["value"]), words_in(request.form["hosts"])
    return secrets.save(current_host(), current_caller(), request.form["name"], value, hosts, new=True)
