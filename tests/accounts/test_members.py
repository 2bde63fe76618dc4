"""What a member may use, which is read from their groups on each request."""

import pytest

from tests.support.api import model
from tests.support.browser import PASSWORD
from tests.support.members import add_member
from tests.support.model_servers import call
from tests.support.personas import store_body, store_persona
from toolhost.accounts.caller import CLI
from toolhost.accounts.groups import GroupSpec
from toolhost.accounts.members import MemberSettings
from toolhost.admin import accounts, budgets, members
from toolhost.errors import ConflictError, DeniedError, NotFoundError, ToolhostError
from toolhost.models.usage import ledger
from toolhost.models.usage.budgets import BudgetSpec
from toolhost.personas.options import ChatOptions

__all__ = ["model"]


def now(host, person):
    return host.services.people.find(person.reference).caller


def ask(host, person, persona="Helper"):
    return host.personas.chat(persona, "Hello", ChatOptions(caller=now(host, person)))


def test_a_member_in_no_group_may_use_nothing(host):
    member = host.services.members.create("mia", MemberSettings(name="Mia"))
    caller = now(host, member)
    assert (caller.scopes.personas, caller.scopes.tools) == ((), ())
    assert not (caller.trusted or caller.scopes.admin or caller.scopes.name_user)


def test_a_group_keeps_to_its_persona_through_a_rename_and_never_reaches_the_next_of_that_name(host):
    first = store_persona(host, "Helper")
    mia = add_member(host, personas=("Helper",))
    host.personas.store.update(first.id, lambda spec: spec.changed(name="Guide"), author="test")
    store_persona(host, "Helper")
    assert now(host, mia).scopes.personas == ("Guide",)
    host.personas.store.update(first.id, lambda spec: spec.changed(name="*"), author="test")
    assert not now(host, mia).scopes.may_chat("Helper")


@pytest.mark.parametrize(
    ("fields", "named", "directly", "through_a_persona"),
    [
        ({}, False, True, True),
        ({"requires_approval": True}, False, False, True),
        ({"requires_approval": True}, True, False, True),
        ({"grants": ["forum_admin"]}, False, False, False),
        ({"grants": ["forum_admin"]}, True, True, True),
        ({"grants": ["forum_admin"], "requires_approval": True}, False, False, False),
        ({"grants": ["forum_admin"], "requires_approval": True}, True, False, True),
    ],
)
def test_a_grant_needs_naming_and_approval_cannot_be_skipped(
    host, fields, named, directly, through_a_persona
):
    tool = store_body(host, "probe", "return 1", **fields).spec
    caller = add_member(host, tools=("probe",) if named else ("*",)).caller
    assert (caller.scopes.may_run(tool), caller.persona_may_run(tool)) == (directly, through_a_persona)


def test_only_the_personas_of_their_groups_answer(host, model):
    store_persona(host, "Helper"), store_persona(host, "Payroll", allowed_groups=["everyone"])
    mia = add_member(host, personas=("Helper",))
    model.will("Hi")
    assert ask(host, mia).text == "Hi"
    with pytest.raises(DeniedError, match="mia is in no group that may talk to Payroll"):
        ask(host, mia, "Payroll")


@pytest.mark.parametrize("change", ["disabled", "group"])
def test_an_approved_call_does_not_run_for_someone_who_has_since_lost_the_persona(host, model, change):
    store_body(host, "pay", "return 'paid'", requires_approval=True)
    store_persona(host, tools=["pay"])
    mia = add_member(host)
    model.will([call("pay")])
    reply = ask(host, mia)
    if change == "disabled":
        host.services.members.update(mia.id, MemberSettings(name="mia", enabled=False))
    else:
        host.services.groups.update(host.services.groups.get("mia").id, GroupSpec(name="mia"))
    with pytest.raises(DeniedError):
        host.personas.decide(reply.conversation_id, reply.tool_uses[0].id, approved=True, by="ada")


def test_members_have_a_daily_budget_until_an_admin_sets_another(host, model, monkeypatch):
    monkeypatch.setattr(ledger, "MEMBER_TOKENS", 1)
    store_persona(host)
    mia, noor = add_member(host), add_member(host, "noor")
    model.will("One", "Two", "Three", "Four")
    assert (ask(host, mia).text, ask(host, noor).text) == ("One", "Two")
    with pytest.raises(ToolhostError, match="The member mia's daily budget"):
        ask(host, mia)

    budgets.create(host, CLI, BudgetSpec(scope="member", subject="mia", tokens=10_000))
    assert ask(host, mia).text == "Three"
    with pytest.raises(ToolhostError, match="The member noor's daily budget"):
        ask(host, noor)
    budgets.create(host, CLI, BudgetSpec(scope="member", tokens=10_000))
    assert ask(host, noor).text == "Four"


def test_removing_a_member_takes_their_conversations_and_budget_and_no_others(host, model):
    store_persona(host)
    mia, noor = add_member(host), add_member(host, "noor")
    model.will("One", "Two")
    hers, other = ask(host, mia).conversation_id, ask(host, noor).conversation_id
    budgets.create(host, CLI, BudgetSpec(scope="member", subject="mia", tokens=1))
    members.delete(host, CLI, mia.id)
    with pytest.raises(NotFoundError):
        host.personas.conversations.get(hers)
    assert host.personas.conversations.get(other, owner=noor.reference)
    assert host.services.budgets.list() == []


def test_a_removed_members_id_is_never_used_again(host):
    mia = add_member(host)
    members.delete(host, CLI, mia.id)
    assert members.create(host, CLI, "mia", MemberSettings(name="Mia")).member.id != mia.id


def test_admins_and_members_cannot_share_a_username(host):
    add_member(host)
    with pytest.raises(ConflictError, match="mia is taken"):
        accounts.create(host, CLI, "MIA", PASSWORD)
    with pytest.raises(ConflictError, match="owner is taken"):
        members.create(host, CLI, "Owner", MemberSettings(name="Owner"))


def test_a_read_only_admin_runs_nothing_outside_the_panel_either(host):
    host.services.admins.create("ada", PASSWORD)
    scopes = now(host, host.services.admins.create("rita", PASSWORD, "read_only").caller).scopes
    assert (scopes.tools, scopes.personas, scopes.name_user) == ((), (), False)
