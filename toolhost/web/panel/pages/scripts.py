"""What the editor of a script, a tool's or a library's, needs to know of the globals and the imports."""

from contextlib import suppress
from typing import Annotated

from flask import Blueprint, jsonify, request, send_file, url_for
from flask.typing import ResponseReturnValue
from pydantic import BaseModel, Field

from toolhost.admin import packages
from toolhost.db.base import is_id
from toolhost.db.paging import every_item
from toolhost.errors import NotFoundError
from toolhost.modules.packages.bundle import is_node_module, provided_node_modules
from toolhost.modules.packages.names import SPECIFIER
from toolhost.modules.program import LIBRARY_PREFIX, NODE_PREFIX, Module
from toolhost.settings import BUNDLED
from toolhost.tools.types.typescript import method_of
from toolhost.web.current import current_caller, current_host
from toolhost.web.panel.access import can_edit, open_to_readers

blueprint = Blueprint("scripts", __name__, url_prefix="/scripts")


class ImportsRequest(BaseModel):
    specifiers: Annotated[list[str], Field(max_length=500)]
    known: dict[str, str] = {}
    """The version of each library and package whose files the editor has."""


class UsesRequest(BaseModel):
    tool_id: int | None = None
    uses: Annotated[list[str], Field(max_length=200)]


class AddRequest(BaseModel):
    name: str


def scripts_url() -> str:
    return url_for("panel.scripts.typings").removesuffix("/typings")


@blueprint.get("/typings")
@open_to_readers
def typings() -> ResponseReturnValue:
    return send_file(BUNDLED / "sandbox" / "toolhost.d.ts", mimetype="text/plain")


@blueprint.post("/imports")
@open_to_readers
def imports() -> ResponseReturnValue:
    asked, find = ImportsRequest.model_validate(request.get_json()), current_host().modules.finder()
    found: dict[str, Module] = {}
    missing = []
    wanted = list(dict.fromkeys(asked.specifiers))
    # It grows by what libraries import, as their types may come from there.
    for specifier in wanted:
        try:
            module = find(specifier)
        except NotFoundError as error:
            if specifier in asked.specifiers:
                missing.append(_missing(specifier, str(error)))
            continue
        if module.is_library or module.is_package:
            found[module.origin] = module
        if module.is_library:
            wanted += {each.specifier for each in module.imports}.difference(wanted)
    versions = {name: module.digest or module.version for name, module in found.items()}
    return jsonify(
        versions=versions,
        files={name: _files(one) for name, one in found.items() if asked.known.get(name) != versions[name]},
        missing=missing,
        offered=_offered(),
    )


@blueprint.post("/tools")
@open_to_readers
def used_tools() -> ResponseReturnValue:
    asked, methods = UsesRequest.model_validate(request.get_json()), []
    for name in asked.uses:
        # A name that is half typed has no types yet, and a save refuses it.
        with suppress(NotFoundError):
            tool_id = asked.tool_id if asked.tool_id and is_id(asked.tool_id) else None
            methods.append(method_of(current_host().tools.used_by(tool_id, name).spec, name))
    return "\n".join(["interface UsedTools {", *methods, "}"]), {"Content-Type": "text/plain; charset=utf-8"}


@blueprint.post("/packages")
def add_package() -> ResponseReturnValue:
    name = AddRequest.model_validate(request.get_json()).name
    return jsonify([str(change) for change in packages.add(current_host(), current_caller(), [name])])


def _files(module: Module) -> dict[str, str]:
    if module.is_library:
        return {f"node_modules/{module.name}.ts": module.source}
    return current_host().modules.packages.bundle(module.origin).typings


def _missing(specifier: str, message: str) -> dict[str, str | None]:
    """With the way to get it, for an admin."""
    create_url = package = None
    if can_edit() and specifier.startswith(LIBRARY_PREFIX):
        create_url = url_for("panel.libraries.new", name=specifier.removeprefix(LIBRARY_PREFIX))
    elif can_edit() and not is_node_module(specifier) and (named := SPECIFIER.fullmatch(specifier)):
        is_new = named["name"] not in current_host().modules.packages.all()
        package = "@".join(filter(None, named.group("name", "range"))) if is_new else None
    return {"specifier": specifier, "message": message, "create_url": create_url, "package": package}


def _offered() -> list[dict[str, str]]:
    modules = current_host().modules
    described = {LIBRARY_PREFIX + each.name: each.description for each in every_item(modules.libraries.list)}
    described |= {name: package.description for name, package in modules.packages.all().items()}
    described |= {NODE_PREFIX + name: "" for name in provided_node_modules()}
    return [{"specifier": name, "description": text} for name, text in described.items()]
