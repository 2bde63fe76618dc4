import json

import pytest
from click.testing import CliRunner

from tests.support.api import ok, refusal
from tests.support.model_servers import call
from tests.support.panel_client import signed_in_client
from tests.support.waiting import wait_until
from tests.web.chat.chatting import store_refund
from toolhost.accounts.caller import PYTHON
from toolhost.cli.root import root
from toolhost.errors import InvalidError
from toolhost.personas import results
from toolhost.personas.options import ChatOptions
from toolhost.tools.import_export.writing import tool_entry

REFUND = call("refund", order_id=9)


def test_the_asker_approves_and_an_admin_cannot_do_so_for_them(host, model, mia, admin):
    store_refund(host, approver="asker")
    model.will(REFUND, "Done.")
    assert "Needs your approval" in mia.say("Refund it")
    waiting = {who: ok(admin.get(f"/conversations?waits_for={who}"))["items"] for who in ("admin", "asker")}
    assert (len(waiting["admin"]), len(waiting["asker"])) == (0, 1)
    address = f"/conversations/{mia.id}/approvals/{mia.last_call.id}"
    assert refusal(admin.post(address, json={"approved": True})) == (409, "conflict")

    assert "Refund 1" in mia.read(mia.decide("approve"))
    assert mia.decide("approve").status_code == 409
    entry = host.services.audit_log.list().items[0]
    assert (entry.action, entry.actor) == ("call.approve", mia.person.caller.actor)


def test_the_model_is_told_who_declined(host, model, mia, admin):
    store_refund(host, approver="asker")
    model.will(REFUND, "Very well.", call("refund", order_id=9), "Sorry.")
    mia.say("Refund it")
    mia.read(mia.decide("decline"))
    mia.say("Do, after all")
    ok(admin.post(f"/conversations/{mia.id}/approvals/{mia.last_call.id}", json={"approved": False}))
    uses = [use for entry in mia.transcript.entries for use in entry.tool_uses]
    assert [use.result for use in uses] == [results.DECLINED["asker"], results.DECLINED["admin"]]


def test_a_member_cannot_decide_for_an_admin_and_the_turn_outlasts_the_admins_page(app, host, model, mia):
    store_refund(host)
    model.will(REFUND, "Done.")
    assert "Waiting for an admin" in mia.say("Refund it")
    assert [mia.decide(decision).status_code for decision in ("approve", "decline")] == [409, 409]
    assert mia.post("/calls/999/approve").status_code == 404
    assert "Waiting for an admin" in mia.read(mia.post("/resume"))

    address = f"/admin/conversations/calls/{mia.last_call.id}/approve?conversation_id={mia.id}"
    signed_in_client(app).post(address, buffered=False).close()
    wait_until(lambda: mia.transcript.status != "running")
    assert ("Refund 1" in mia.page, "Done." in mia.page) == (True, True)
    assert host.runs.get(mia.last_call.run_id).caller.reference == mia.person.reference


def test_a_call_goes_to_an_admin_if_its_tool_came_to_need_one_meanwhile(host, model, mia):
    tool = store_refund(host, approver="asker")
    model.will(REFUND)
    mia.say("Refund it")
    host.tools.save(tool.spec.changed(approver="admin"), author="test", tool_id=tool.id)
    assert "Waiting for an admin" in mia.read(mia.decide("approve"))
    assert mia.last_call.run_id is None


def test_away_from_the_chat_page_the_call_waits_for_an_admin_or_is_refused(host, model, mia):
    tool = store_refund(host, approver="asker")
    model.will(REFUND, call("refund", order_id=9), "Sorry.")
    assert [use.approver for use in host.chat("Helper", "Refund it").approvals] == ["admin"]
    host.personas.chat("Helper", "Refund it", ChatOptions(caller=PYTHON, can_ask=False))
    assert model.results() == [results.CANNOT_ASK]
    assert not mia.person.caller.scopes.may_run(tool.spec)


def test_an_approver_without_approval_is_refused(host):
    with pytest.raises(InvalidError, match="requires_approval"):
        store_refund(host).spec.changed(requires_approval=False, approver="asker")


def command(*arguments):
    result = CliRunner().invoke(root, arguments)
    assert result.exit_code == 0, result.output
    return result.output


def approval_of(host):
    spec = host.tools.get("refund").spec
    return spec.approver if spec.requires_approval else None


def test_the_command_sets_the_approver(host):
    store_refund(host, requires_approval=False)
    assert "the asker's" in command("set", "refund", "--approver", "asker")
    assert approval_of(host) == "asker"
    command("set", "refund", "--no-approval")
    assert approval_of(host) is None


@pytest.mark.parametrize(
    ("here", "in_file", "after"),
    [
        ({"requires_approval": False}, {"approver": "asker"}, "asker"),
        ({}, {"approver": "asker"}, "admin"),
        ({"approver": "asker"}, {"requires_approval": False}, "asker"),
        (None, {"approver": "asker"}, "asker"),
    ],
)
def test_an_import_carries_the_approver_and_never_weakens_it(host, tmp_path, here, in_file, after):
    tool = store_refund(host, **here or {})
    exported = tool.spec.changed(**{"requires_approval": True, "approver": "admin", **in_file})
    if here is None:
        host.personas.store.delete("Helper")
        host.tools.delete(tool.id)
    (file := tmp_path / "refund.json").write_text(json.dumps({"ai_tool": tool_entry(exported)}))
    command("import", str(file), "--force")
    assert approval_of(host) == after
