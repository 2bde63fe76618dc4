"""Tools from an OpenAPI file. The browser sends the file with each step, so nothing is kept between them."""

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from toolhost.admin import imports
from toolhost.errors import InvalidError
from toolhost.text import counted
from toolhost.tools.from_openapi import Api, Choices
from toolhost.tools.from_openapi.credentials import ADDED_ALIAS
from toolhost.web.current import current_caller, current_host
from toolhost.web.html.fields import filled_in, words_in
from toolhost.web.panel.pages.secrets import secret_names

blueprint = Blueprint("openapi_tools", __name__, url_prefix="/tools/openapi")


@blueprint.get("")
def index() -> str:
    return render_template("openapi/index.html")


@blueprint.post("")
def submit() -> ResponseReturnValue:
    if not (file := request.files.get("file")):
        raise InvalidError("Choose an OpenAPI file.")
    api = Api(file.read())
    if "confirmed" not in request.form:
        return render_template("openapi/operations.html", api=api.listing(), secrets=secret_names())
    created = imports.import_openapi(current_host(), current_caller(), api, _chosen(api))
    flash(f"Created {created[0].tool_name}." if len(created) == 1 else f"Created {len(created)} tools.")
    if unbound := sorted({alias for tool in created for alias in tool.unbound_aliases}):
        flash(f"Before a run, bind a secret to {', '.join(unbound)}.", "warn")
    if any(tool.connection_command for tool in created):
        flash("Before a run, add a connection and bind it to the new tools.", "warn")
    if len(created) == 1:
        return redirect(url_for("panel.tools.edit", tool_id=created[0].id))
    if noted := [tool for tool in created if tool.notes]:
        # The message travels in a cookie.
        more = f" In all, {counted(len(noted), 'tool')} leave a pattern to the API." if noted[1:] else ""
        flash(f"{noted[0].tool_name}: {noted[0].notes[0]}{more}", "info")
    return redirect(url_for("panel.tools.index"))


def _by_alias(prefix: str) -> dict[str, str]:
    fields = filled_in(name for name in request.form if name.startswith(prefix))
    return {name.removeprefix(prefix): value for name, value in fields.items()}


def _chosen(api: Api) -> Choices:
    form = request.form
    if "operations" not in form:
        raise InvalidError("Pick at least one operation.")
    auth = form.get("auth") or None
    if auth in ("header", "query"):
        if not (sent_as := form.get("auth_name", "").strip()):
            raise InvalidError("Give the name of the header or query parameter that holds the key.")
        auth = f"{auth}:{sent_as}"
    bindings = {alias: form.get(f"alias-{alias}") for alias in api.listing().secret_aliases}
    if auth:
        bindings[ADDED_ALIAS] = form.get("auth_secret")
    return Choices.model_validate(
        {
            **filled_in(["base_url", "prefix"]),
            "operations": form.getlist("operations"),
            "tags": words_in(form.get("tags", "")),
            "secrets": {alias: name for alias, name in bindings.items() if name},
            "connections": _by_alias("connection-"),
            "client_ids": _by_alias("client-id-"),
            "auth": auth,
            "allow_private": "allow_private" in form,
            "approve_writes": "approve_writes" in form,
        }
    )
