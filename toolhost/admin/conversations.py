"""What an admin does to others' conversations, and what people do to their own."""

from toolhost.accounts.caller import Caller
from toolhost.accounts.people import Person
from toolhost.admin.audit import Audit, audited, audited_for_self
from toolhost.host import Toolhost
from toolhost.personas.chats import Events
from toolhost.personas.unattended import unattended


def decide(host: Toolhost, caller: Caller, conversation_id: str, use_id: int, *, approved: bool) -> Events:
    """Approves or declines a waiting call. The turn goes on as the events are read, after the commit."""
    personas = host.personas
    with audited(host, caller, deferred=True) as audit:
        source = personas.conversations.summary(conversation_id).source
        events = personas.decide(conversation_id, use_id, approved=approved, by=caller.actor)
        _log_decision(audit, conversation_id, use_id, approved=approved)
    # Someone else waits for this answer, so it does not end when the admin leaves.
    return unattended(events) if source == "chat" else events


def decide_own(
    host: Toolhost, person: Person, conversation_id: str, use_id: int, *, approved: bool
) -> Events:
    """Only a call that waits for the asker."""
    personas, caller = host.personas, person.caller
    personas.conversations.summary(conversation_id, owner=person.reference)
    with audited_for_self(host, person, deferred=True) as audit:
        events = personas.decide(conversation_id, use_id, approved=approved, by=caller.actor, role="asker")
        _log_decision(audit, conversation_id, use_id, approved=approved)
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


def delete_own(host: Toolhost, person: Person, conversation_id: str) -> None:
    conversations = host.personas.conversations
    with audited_for_self(host, person) as audit:
        conversations.delete(conversation_id, owner=person.reference)
        audit.event("conversation.delete", conversation_id)


def _log_decision(audit: Audit, conversation_id: str, use_id: int, *, approved: bool) -> None:
    audit.event("call.approve" if approved else "call.decline", f"{conversation_id}, call {use_id}")
