"""Connections."""

from flask import Blueprint, jsonify, render_template, request
from flask.typing import ResponseReturnValue

from toolhost.admin import connections, tools
from toolhost.connections.fields import settings_of
from toolhost.connections.kinds import KINDS, kind_named
from toolhost.connections.personal import ConnectedAccount
from toolhost.connections.spec import ConnectionSpec
from toolhost.connections.sql.spec import SqlSpec
from toolhost.connections.store import ConnectionRecord
from toolhost.db.paging import Page
from toolhost.errors import ToolhostError
from toolhost.vault.vault import ToolAlias
from toolhost.web.consents import redirect_uri
from toolhost.web.current import current_caller, current_host
from toolhost.web.html.fields import base_version, filled_in, lines_in
from toolhost.web.html.responses import done
from toolhost.web.panel.pages.secrets import MAX_OFFERED, MAX_TOOLS_SHOWN, Alias, secret_names

blueprint = Blueprint("connections", __name__, url_prefix="/connections")


@blueprint.get("")
def index() -> str:
    page = current_host().services.connection_store.list(after=request.args.get("after"))
    return render_template("connections/index.html", page=page)


@blueprint.get("/new")
def new() -> str:
    """The address may hold settings to begin with."""
    if "kind" not in request.args:
        return render_template("connections/kinds.html", kinds=KINDS)
    kind = kind_named(request.args["kind"])
    return _form(kind, {"kind": request.args["kind"], **_entered(kind, flags=False)})


@blueprint.post("/new")
def create() -> ResponseReturnValue:
    connection = connections.create(current_host(), current_caller(), _posted())
    return done(f"Added {connection.name}.", ".edit", name=connection.name)


@blueprint.get("/edit")
def edit() -> str:
    store = current_host().services.connection_store
    connection = store.get(request.args["name"])
    bindings = store.bindings_of([use.tool_id for use in connection.used_by[:MAX_TOOLS_SHOWN]])
    versions = {tool_id: tools.bindings_version(bound) for tool_id, bound in bindings.items()}
    return _form(type(connection.spec), connection.spec.model_dump(), connection, bindings_versions=versions)


@blueprint.post("/edit")
def save() -> ResponseReturnValue:
    connection = connections.save(
        current_host(), current_caller(), request.args["name"], _posted(), base_version=base_version()
    )
    return done(f"Saved {connection.name}.", ".edit", name=connection.name)


@blueprint.post("/delete")
def delete() -> ResponseReturnValue:
    name = request.args["name"]
    connections.delete(current_host(), current_caller(), name, base_version=base_version())
    return done(f"Deleted {name}.")


@blueprint.post("/test")
def check() -> str:
    name = request.args["name"]
    test = connections.test(current_host(), current_caller(), name)
    return render_template("connections/tested.html", name=name, test=test)


@blueprint.get("/tables")
def tables() -> str:
    try:
        found = connections.tables(current_host(), current_caller(), request.args["name"])
    except ToolhostError as failure:
        return render_template("connections/tables.html", failure=str(failure))
    return render_template("connections/tables.html", found=found)


@blueprint.get("/table-lists")
def table_lists() -> str:
    """For the tool editor. The query maps aliases to connections."""
    found = current_host().services.connection_store.named(list(request.args.values())[:MAX_OFFERED])
    lists = [
        (f"Tables of {alias}", name)
        for alias, name in request.args.items()
        if name in found and isinstance(found[name].spec, SqlSpec)
    ]
    return render_template("connections/table_lists.html", lists=lists)


@blueprint.get("/names")
def names() -> ResponseReturnValue:
    """For the tool editor."""
    listed = current_host().services.connection_store.list(limit=MAX_OFFERED).items
    return jsonify([connection.name for connection in listed])


@blueprint.get("/aliases")
def aliases() -> str:
    """What the tools that match the search could be bound by."""
    host, search = current_host(), request.args.get("q", "").strip()
    listed = host.tools.list(search=search, limit=MAX_TOOLS_SHOWN)
    ids = [each.id for each in listed.items]
    bound = host.services.connection_store.bindings_of(ids)
    offered = [
        Alias(tool, alias, bound[tool.id].get(alias), tools.bindings_version(bound[tool.id]))
        for tool in host.tools.get_many(ids)
        for alias in tool.spec.connections
    ]
    shown = {"offered": offered, "search": search, "has_more": bool(listed.next), "subject": "connection"}
    return render_template("secrets/aliases.html", name=request.args["name"], **shown)


@blueprint.post("/bind/<int:tool_id>")
def bind(tool_id: int) -> ResponseReturnValue:
    name, target = request.args["name"], ToolAlias(tool_id, request.form["alias"])
    connections.bind(current_host(), current_caller(), name, [target], base_version=base_version())
    return done(f"Bound {target.alias}.", ".edit", name=name)


@blueprint.post("/unbind/<int:tool_id>")
def unbind(tool_id: int) -> ResponseReturnValue:
    target = ToolAlias(tool_id, request.form["alias"])
    connections.unbind(current_host(), current_caller(), target, base_version=base_version())
    return done(f"Unbound {target.alias}.", ".edit", name=request.args["name"])


def _form(
    kind: type[ConnectionSpec],
    values: dict[str, object],
    connection: ConnectionRecord | None = None,
    **more: object,
) -> str:
    return render_template(
        "connections/edit.html",
        kind=kind,
        settings=settings_of(kind),
        entered=values,
        connection=connection,
        version=connection and connections.version(connection),
        secrets=secret_names(),
        redirect_uri=redirect_uri(),
        personal_redirect_uri=redirect_uri(personal=True),
        accounts=_accounts(connection),
        **more,
    )


def _accounts(connection: ConnectionRecord | None) -> Page[ConnectedAccount] | None:
    if not (connection and connection.spec.is_personal):
        return None
    return current_host().services.personal_accounts.of_connection(
        connection.id, after=request.args.get("after")
    )


def _entered(kind: type[ConnectionSpec], *, flags: bool = True) -> dict[str, object]:
    settings = settings_of(kind)
    texts = filled_in(["name", *(setting.name for setting in settings)])
    values: dict[str, object] = dict(texts)
    for setting in settings:
        if setting.control == "flag" and flags:
            values[setting.name] = setting.name in texts
        elif setting.control == "list" and setting.name in texts:
            text = texts[setting.name]
            text = text.replace(",", "\n") if setting.name.endswith("hosts") else text
            values[setting.name] = lines_in(text)
    return values


def _posted() -> ConnectionSpec:
    kind = kind_named(request.form["kind"])
    # The address has the name that it is stored under, and the form the one that it should have.
    return kind.model_validate(_entered(kind) | {"name": request.form["name"]})
