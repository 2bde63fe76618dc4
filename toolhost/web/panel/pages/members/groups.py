from collections.abc import Iterator, Mapping

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from toolhost.accounts.groups import Group, GroupSpec
from toolhost.admin import groups
from toolhost.web.current import current_caller, current_host
from toolhost.web.html.fields import base_version, filled_in, lines_in
from toolhost.web.html.responses import done

blueprint = Blueprint("groups", __name__, url_prefix="/members/groups")


@blueprint.get("")
def index() -> str:
    return render_template("members/groups.html", groups=current_host().services.groups.list())


@blueprint.get("/new")
def new() -> str:
    return _form(None)


@blueprint.post("/new")
def create() -> ResponseReturnValue:
    return done(f"Added {groups.create(current_host(), current_caller(), _posted()).name}.")


@blueprint.get("/<int:group_id>")
def edit(group_id: int) -> str:
    return _form(current_host().services.groups.get(group_id))


@blueprint.post("/<int:group_id>")
def save(group_id: int) -> ResponseReturnValue:
    group = groups.save(current_host(), current_caller(), group_id, _posted(), base_version=base_version())
    return done(f"Saved {group.name}.")


@blueprint.post("/<int:group_id>/delete")
def delete(group_id: int) -> ResponseReturnValue:
    group = groups.delete(current_host(), current_caller(), group_id, base_version=base_version())
    return done(f"Deleted {group.name}.")


def _form(group: Group | None) -> str:
    providers = current_host().services.providers.list()
    version = group and groups.version(group)
    return render_template("members/group.html", group=group, version=version, providers=providers)


def _posted() -> GroupSpec:
    named = {kind: request.form.getlist(kind) for kind in ("personas", "tools")}
    return GroupSpec.model_validate({**filled_in(["name"]), **named, "admits": list(_rules())})


def _rules() -> Iterator[Mapping[str, object]]:
    for provider in current_host().services.providers.list():
        if f"everyone-{provider.id}" in request.form:
            yield {"provider": provider.name, "everyone": True}
        for kind in ("group", "domain"):
            lines = lines_in(request.form.get(f"{kind}-{provider.id}", ""))
            yield from ({"provider": provider.name, kind: line} for line in lines)
