"""Which groups a member is in, and what those open to them. Nothing here is kept between requests."""

from collections.abc import Collection, Iterable

from sqlalchemy import ColumnElement, and_, or_, select
from sqlalchemy.orm import Session

from toolhost.accounts.caller import Caller
from toolhost.accounts.credentials import SESSION_LIFETIME
from toolhost.accounts.scopes import ALL, Scopes
from toolhost.db.base import now
from toolhost.db.members import (
    GroupPersonaRow,
    GroupRow,
    GroupRuleRow,
    GroupToolRow,
    IdentityRow,
    MemberRow,
    MembershipRow,
    ProviderRow,
)
from toolhost.db.personas import PersonaRow
from toolhost.db.site import SiteRow
from toolhost.db.tools import ToolRow, ToolVersionRow

IN_SERVICE: ColumnElement[bool] = and_(
    ProviderRow.enabled,
    or_(ProviderRow.kind != "discourse", ProviderRow.issuer.in_(select(SiteRow.forum_url))),
)
"""Of a provider. A forum is one only while it is connected."""


def current_identities(session: Session, *conditions: ColumnElement[bool]) -> list[IdentityRow]:
    """A provider speaks only at a sign-in, so what it said lapses with the session that this began."""
    query = select(IdentityRow).join(ProviderRow).where(IN_SERVICE, *conditions)
    return list(session.scalars(query.where(IdentityRow.confirmed_at > now() - SESSION_LIFETIME)))


def admitting_groups(session: Session, identities: Iterable[IdentityRow]) -> set[int]:
    found: set[int] = set()
    for identity in identities:
        facts = {("everyone", ""), ("domain", identity.verified_domain)}
        facts |= {("group", name) for name in identity.groups}
        rules = session.scalars(select(GroupRuleRow).filter_by(provider_id=identity.provider_id))
        found |= {rule.group_id for rule in rules if (rule.kind, rule.value) in facts}
    return found


def groups_by_rule(session: Session, member: MemberRow) -> set[int]:
    return admitting_groups(session, current_identities(session, IdentityRow.member_id == member.id))


def groups_by_hand(session: Session, member: MemberRow) -> set[int]:
    return set(session.scalars(select(MembershipRow.group_id).filter_by(member_id=member.id)))


def is_admitted(member: MemberRow, by_rule: Collection[int]) -> bool:
    """Someone who was never invited is here only while a rule admits them, whatever else they were given."""
    return member.enabled and (member.username is not None or bool(by_rule))


def caller_of(session: Session, member: MemberRow) -> Caller | None:
    """None for a member who is not admitted now."""
    by_rule = groups_by_rule(session, member)
    if not is_admitted(member, by_rule):
        return None
    ids = by_rule | groups_by_hand(session, member)
    groups = session.scalars(select(GroupRow).where(GroupRow.id.in_(ids))).all()
    # A persona can be named "*", which in scopes means all of them.
    named = select(PersonaRow.name).join(GroupPersonaRow).where(PersonaRow.name != ALL)
    personas = set(session.scalars(named.where(GroupPersonaRow.group_id.in_(ids))))
    tools = session.execute(
        select(ToolRow.tool_name, ToolVersionRow.spec["requires_approval"].as_boolean())
        .join(
            ToolVersionRow,
            (ToolVersionRow.tool_id == ToolRow.id) & (ToolVersionRow.number == ToolRow.version),
        )
        .where(ToolRow.id.in_(select(GroupToolRow.tool_id).where(GroupToolRow.group_id.in_(ids))))
    ).all()
    direct = sorted(name for name, needs_approval in tools if not needs_approval)
    scopes = Scopes(
        personas=(ALL,) if any(group.all_personas for group in groups) else tuple(sorted(personas)),
        tools=(ALL,) * any(group.all_tools for group in groups) + tuple(direct),
    )
    return Caller(
        kind="member",
        id=str(member.id),
        name=member.name,
        scopes=scopes,
        with_approval=tuple(sorted(name for name, needs_approval in tools if needs_approval)),
    )
