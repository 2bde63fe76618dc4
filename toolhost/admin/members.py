"""Members and their invitations."""

from datetime import datetime

from pydantic import BaseModel, Field

from toolhost.accounts.caller import Caller
from toolhost.accounts.identities import Identity
from toolhost.accounts.members import INVITATION_LIFETIME, Member, MemberSettings
from toolhost.admin.audit import Audit, Fields, audited
from toolhost.admin.conflicts import digest, refuse_outdated
from toolhost.db.base import now
from toolhost.host import Toolhost

INVITATION_PATH = "/invitation"


class Invitation(BaseModel):
    member: Member
    url: str = Field(repr=False, description="Whoever opens it sets the password. It is shown only now.")
    expires_at: datetime


def version(member: Member) -> str:
    return digest({"id": member.id, **_fields(member)})


def create(host: Toolhost, caller: Caller, username: str, settings: MemberSettings) -> Invitation:
    members = host.services.members
    with audited(host, caller) as audit:
        member = members.create(username, settings)
        audit.change("member.create", member.subject, {}, {"username": member.username, **_fields(member)})
        return invite(host, caller, member.id)


def invite(host: Toolhost, caller: Caller, member_id: int) -> Invitation:
    """Also for someone who has forgotten their password."""
    members = host.services.members
    with audited(host, caller) as audit:
        url = f"{host.settings.public_url}{INVITATION_PATH}/{members.invite(member_id)}"
        member = members.get(member_id)
        audit.event("member.invite", member.subject)
        return Invitation(member=member, url=url, expires_at=now() + INVITATION_LIFETIME)


def save(
    host: Toolhost,
    caller: Caller,
    member_id: int,
    settings: MemberSettings,
    *,
    base_version: str | None = None,
) -> Member:
    """Disabling a member ends their sessions, their invitation and the answers that they are being given."""
    members, conversations = host.services.members, host.personas.conversations
    with audited(host, caller) as audit:
        before = _as_seen(host, audit, member_id, base_version)
        after = members.update(member_id, settings)
        if not after.enabled:
            conversations.stop_all_of(after.reference)
        audit.change("member.save", after.subject, _fields(before), _fields(after))
        return after


def delete(host: Toolhost, caller: Caller, member_id: int, *, base_version: str | None = None) -> Member:
    """With their conversations, their connected accounts and their budget. Their runs and usage stay."""
    members, budgets, conversations = (
        host.services.members,
        host.services.budgets,
        host.personas.conversations,
    )
    accounts = host.services.personal_accounts
    with audited(host, caller) as audit:
        member = _as_seen(host, audit, member_id, base_version)
        if budget := budgets.find("member", str(member.id)):
            budgets.remove(budget.id)
        conversations.delete_all_of(member.reference)
        accounts.forget(holder=member.reference)
        members.delete(member_id)
        audit.change("member.delete", member.subject, _fields(member), {})
        return member


def unlink(host: Toolhost, caller: Caller, identity_id: int) -> Identity:
    """Of a member or of an admin. Their sessions end, as the provider may have begun them."""
    identities, people = host.services.identities, host.services.people
    with audited(host, caller) as audit:
        identity = identities.get(identity_id)
        identities.unlink(identity_id)
        people.end_sessions(identity.owner)
        audit.event("identity.unlink", f"{identity.label} at {identity.provider}", f"From {identity.owner}.")
        return identity


def _as_seen(host: Toolhost, audit: Audit, member_id: int, base_version: str | None) -> Member:
    member = host.services.members.get(member_id)
    refuse_outdated(audit, "member", member.subject, version(member), base_version)
    return member


def _fields(member: Member) -> Fields:
    return member.settings.model_dump(mode="json")
