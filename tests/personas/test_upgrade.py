"""The first release stored only whether a conversation's caller was limited, and fewer states of a call."""

from contextlib import closing

from sqlalchemy import MetaData

from tests.automations.test_upgrade import settings
from toolhost.db.base import now
from toolhost.db.database import Database
from toolhost.db.schema import migrate, upgrade
from toolhost.personas.conversations import Conversations
from toolhost.personas.results import LEFT_BEHIND

__all__ = ["settings"]


def test_a_keys_conversation_keeps_its_limits_and_a_call_passed_by_is_withdrawn(settings):
    key = {"id": 7, "name": "Shop", "digest": "d", "hint": "thk_", "scopes": {}}
    conversation = {"id": 1, "public_id": "c", "persona": "Helper", "source": "rest", "owner": "key:7"}
    conversation |= {"title": "", "turn": 1, "status": "done", "context": {}, "updated_at": now()}
    conversation |= {"tool_names": ["refund"], "restricted": True, "can_ask": True}
    message = {"id": 1, "conversation_id": 1, "turn": 1, "message": {"role": "assistant"}}
    message |= {"text_folded": "", "interrupted": False}
    use = {"message_id": 1, "call_id": "a", "tool_name": "refund", "arguments": "{}", "summary": ""}
    with closing(Database(settings)) as database:
        with database.engine.begin() as connection:
            upgrade(connection, "0003")
            (old := MetaData()).reflect(connection, only=["api_keys", "conversation_tool_uses"])
            for table, row in {
                "api_keys": key | {"created_at": now()},
                "conversations": conversation | {"created_at": now()},
                "conversation_messages": message | {"created_at": now()},
                "conversation_tool_uses": use | {"state": "declined", "result": LEFT_BEHIND},
            }.items():
                connection.execute(old.tables[table].insert().values(row))
        migrate(database)
        stored = Conversations(database).get("c")
    caller = stored.caller
    assert (caller.actor, caller.trusted, caller.scopes.tools) == ("key 7 (Shop)", False, ("refund",))
    assert stored.entries[0].tool_uses[0].state == "withdrawn"
