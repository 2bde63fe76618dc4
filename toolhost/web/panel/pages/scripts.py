"""What the editor of a script, a tool's or a library's, needs to know of the globals and the imports."""

from typing import Annotated

from flask import Blueprint, jsonify, request, send_file, url_for
from flask.typing import ResponseReturnValue
from pydantic import BaseModel, Field

from toolhost.db.paging import every_item
from toolhost.errors import NotFoundError
from toolhost.modules.program import LIBRARY_PREFIX, Module, origin_of
from toolhost.settings import BUNDLED
from toolhost.web.current import current_host
from toolhost.web.panel.access import can_edit, open_to_readers

blueprint = Blueprint("scripts", __name__, url_prefix="/scripts")


class ImportsRequest(BaseModel):
    specifiers: Annotated[list[str], Field(max_length=500)]
    known: dict[str, str] = {}
    """The version of each library and package whose files the editor has."""


def scripts_url() -> str:
    return url_for("panel.scripts.typings").removesuffix("/typings")


@blueprint.get("/typings")
@open_to_readers
def typings() -> ResponseReturnValue:
    return send_file(BUNDLED / "sandbox" / "toolhost.d.ts", mimetype="text/plain")


@blueprint.post("/imports")
@open_to_readers
def imports() -> ResponseReturnValue:
    asked, modules = ImportsRequest.model_validate(request.get_json()), current_host().modules
    found: dict[str, Module] = {}
    missing, find = [], modules.finder()
    wanted = list(dict.fromkeys(asked.specifiers))
    # It grows by what libraries import, as their types may come from there.
    for specifier in wanted:
        try:
            module = found[origin_of(specifier)] = find(specifier)
        except NotFoundError as error:
            if specifier in asked.specifiers:
                missing.append(_missing(specifier, str(error)))
            continue
        if module.is_library:
            wanted += {each.specifier for each in module.imports}.difference(wanted)
    return jsonify(
        versions={name: module.version for name, module in found.items()},
        files={name: _files(one) for name, one in found.items() if asked.known.get(name) != one.version},
        missing=missing,
        offered=_offered(),
    )


def _files(module: Module) -> dict[str, str]:
    return {f"{module.name}.ts": module.source}


def _missing(specifier: str, message: str) -> dict[str, str | None]:
    create_url = None
    if can_edit() and specifier.startswith(LIBRARY_PREFIX):
        create_url = url_for("panel.libraries.new", name=specifier.removeprefix(LIBRARY_PREFIX))
    return {"specifier": specifier, "message": message, "create_url": create_url, "package": None}


def _offered() -> list[dict[str, str]]:
    return [
        {"specifier": LIBRARY_PREFIX + each.name, "description": each.description}
        for each in every_item(current_host().modules.libraries.list)
    ]
