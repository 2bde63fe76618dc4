from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from toolhost.accounts.members import MemberSettings
from toolhost.admin import members
from toolhost.models.usage.ledger import MEMBER_TOKENS
from toolhost.web.current import current_caller, current_host
from toolhost.web.html.fields import base_version, filled_in
from toolhost.web.html.responses import done

blueprint = Blueprint("members", __name__, url_prefix="/members")


@blueprint.get("")
def index() -> str:
    services = current_host().services
    return render_template(
        "members/index.html",
        page=services.members.list(request.args.get("q", ""), after=request.args.get("after")),
        groups=services.groups.list(),
        budget=services.budgets.find("member", None),
        default_tokens=MEMBER_TOKENS,
    )


@blueprint.post("")
def create() -> str:
    """Answers in place: a redirect would have to carry the link in a cookie."""
    username = request.form["username"].strip()
    settings = _posted(name=username, enabled=True)
    invitation = members.create(current_host(), current_caller(), username, settings)
    return render_template("members/invitation.html", invitation=invitation)


@blueprint.get("/<int:member_id>")
def edit(member_id: int) -> str:
    services = current_host().services
    member = services.members.get(member_id)
    return render_template(
        "members/edit.html",
        member=member,
        version=members.version(member),
        groups=services.groups.list(),
        identities=services.identities.of(member.reference),
        person=services.people.find(member.reference),
    )


@blueprint.post("/<int:member_id>")
def save(member_id: int) -> ResponseReturnValue:
    settings = _posted(enabled="enabled" in request.form)
    member = members.save(current_host(), current_caller(), member_id, settings, base_version=base_version())
    return done(
        f"Saved {member.name}."
        if member.enabled
        else f"{member.name} is disabled, and signed out everywhere."
    )


@blueprint.post("/<int:member_id>/invite")
def invite(member_id: int) -> str:
    invitation = members.invite(current_host(), current_caller(), member_id)
    return render_template("members/invitation.html", invitation=invitation)


@blueprint.post("/<int:member_id>/delete")
def delete(member_id: int) -> ResponseReturnValue:
    member = members.delete(current_host(), current_caller(), member_id, base_version=base_version())
    return done(f"Removed {member.name}.")


@blueprint.post("/identities/<int:identity_id>/unlink")
def unlink(identity_id: int) -> ResponseReturnValue:
    identity = members.unlink(current_host(), current_caller(), identity_id)
    return done(
        f"Unlinked {identity.label} at {identity.provider}.",
        ".index" if identity.owner.startswith("member:") else "panel.admins.index",
    )


def _posted(**others: object) -> MemberSettings:
    return MemberSettings.model_validate(
        {**others, **filled_in(["name"]), "groups": request.form.getlist("groups")}
    )
