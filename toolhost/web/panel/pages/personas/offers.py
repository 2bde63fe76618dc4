"""Tools as the persona editor's picker lists them."""

from collections.abc import Sequence

from flask import Blueprint, jsonify, request, url_for
from flask.typing import ResponseReturnValue
from pydantic import BaseModel

from toolhost.personas.spec import Persona
from toolhost.personas.toolbox import Builtin
from toolhost.tools.spec import StoredTool
from toolhost.web.current import current_host

MAX_OFFERED = 20

blueprint = Blueprint("offers", __name__, url_prefix="/personas/tools")


class Offer(BaseModel):
    name: str
    builtin: bool
    title: str
    summary: str
    url: str | None = None
    marks: list[str]


@blueprint.get("")
def index() -> ResponseReturnValue:
    host, search = current_host(), request.args.get("q", "")
    page = host.tools.list(search=search, limit=MAX_OFFERED)
    # The site's own come first, since the built-in ones alone fill the visible part of the list.
    offers = _custom_offers(host.tools.get_many(tool.id for tool in page.items))
    offers += [
        _built_in(tool)
        for tool in host.personas.toolbox.builtins()
        if all(word in f"{tool.name} {tool.description}".casefold() for word in search.casefold().split())
    ]
    return jsonify(offers=[offer.model_dump() for offer in offers], has_more=page.next is not None)


def attached_to(persona: Persona) -> list[Offer]:
    host = current_host()
    custom = _custom_offers([host.tools.get(tool.name) for tool in persona.tools if not tool.builtin])
    return [*map(_built_in, host.personas.toolbox.builtins()), *custom]


def _built_in(tool: Builtin) -> Offer:
    return Offer(name=tool.name, builtin=True, title=tool.name, summary=tool.description, marks=["Built-in"])


def _custom_offers(tools: Sequence[StoredTool]) -> list[Offer]:
    host = current_host()
    unbound = host.tools.unbound_aliases(tool.spec.tool_name for tool in tools)
    unfinished = {item.owner_id for item in host.todo.of("tool", [tool.id for tool in tools])}
    return [_custom(tool, tool.spec.tool_name in unbound, tool.id in unfinished) for tool in tools]


def _custom(tool: StoredTool, needs_secret: bool, is_unfinished: bool) -> Offer:
    spec = tool.spec
    marks = {
        "Disabled": not tool.enabled,
        "Needs a secret": needs_secret,
        "Import not finished": is_unfinished,
        "Needs approval": spec.requires_approval,
        "Has a grant": spec.grants,
    }
    return Offer(
        name=spec.tool_name,
        builtin=False,
        title=spec.name,
        summary=f"{spec.tool_name} · {spec.summary}",
        url=url_for("panel.tools.edit", tool_id=tool.id),
        marks=[mark for mark, holds in marks.items() if holds],
    )
