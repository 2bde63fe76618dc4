import pytest

from tests.support.model_servers import call, chunk, sse
from tests.support.panel_client import signed_in_client
from tests.support.personas import store_persona
from tests.web.chat.chatting import store_refund
from toolhost.accounts.caller import CLI
from toolhost.accounts.members import MemberSettings
from toolhost.admin import accounts, conversations, members
from toolhost.errors import DeniedError


@pytest.mark.parametrize("event", ["disabled", "deleted"])
def test_an_answer_under_way_ends_with_its_members_access(host, model, mia, gate, event):
    def in_halves():
        yield chunk(content="One, ")
        gate.wait(60)
        yield from model.events("two.", [])

    model.will(lambda _body: sse(in_halves()))
    answer = mia.post(f"/personas/{store_persona(host).id}/say", {"message": "Count"}, buffered=False)
    pieces = iter(answer.response)
    next(piece for piece in pieces if b"One," in piece)
    if event == "disabled":
        members.save(host, CLI, mia.person.id, MemberSettings(name="mia", enabled=False))
    else:
        members.delete(host, CLI, mia.person.id)
    rest = b"".join(pieces)
    answer.close()
    assert b'"kind":"end"' in rest and b"two." not in rest


@pytest.mark.parametrize("event", ["read-only", "deleted"])
def test_a_call_that_waited_does_not_run_for_an_admin_who_is_none_any_more(app, host, model, mia, event):
    store_refund(host)
    mia.client = signed_in_client(app, "ada")
    model.will(call("refund", order_id=1), "Done.")
    mia.say("Refund it")
    if event == "deleted":
        accounts.delete(host, CLI, "ada")
    else:
        accounts.set_role(host, CLI, "ada", "read_only")
    with pytest.raises(DeniedError):
        conversations.decide(host, CLI, mia.id, mia.last_call.id, approved=True)
    list(conversations.decide(host, CLI, mia.id, mia.last_call.id, approved=False))
    assert mia.last_call.state == "declined"
