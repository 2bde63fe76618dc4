"""What an admin does to others' conversations."""

from toolhost.accounts.caller import Caller
from toolhost.admin.audit import audited
from toolhost.host import Toolhost
from toolhost.personas.chats import Events


def decide(
    host: Toolhost,
    caller: Caller,
    conversation_id: str,
    use_id: int,
    *,
    approved: bool,
    streaming: bool = True,
) -> Events:
    """Approves or declines a waiting call. The turn goes on as the events are read, after the commit."""
    personas = host.personas
    with audited(host, caller, deferred=True) as audit:
        events = personas.decide(
            conversation_id, use_id, approved=approved, by=caller.actor, streaming=streaming
        )
        audit.event("call.approve" if approved else "call.decline", f"{conversation_id}, call {use_id}")
        return events


def stop(host: Toolhost, caller: Caller, conversation_id: str) -> None:
    personas = host.personas
    with audited(host, caller) as audit:
        personas.stop(conversation_id)
        audit.event("conversation.stop", conversation_id)


def delete(host: Toolhost, caller: Caller, conversation_id: str) -> None:
    conversations = host.personas.conversations
    with audited(host, caller) as audit:
        conversations.delete(conversation_id)
        audit.event("conversation.delete", conversation_id)
