"""Short ways to make automations and the bot's personas."""

from tests.support.personas import store_body, store_persona
from toolhost.automations.spec import AutomationSpec

EVERYWHERE = {
    "allow_topic_mentions": True,
    "allow_personal_messages": True,
    "allow_chat_channel_mentions": True,
    "allow_chat_direct_messages": True,
}


def bot_persona(host, name="Support", **fields):
    return store_persona(
        host, name, **{"allowed_groups": ["everyone"], "show_thinking": False, **EVERYWHERE, **fields}
    )


def automate(host, body="return context", trigger="post_created", tool=None, name="probe", **fields):
    """`tool` holds fields of the tool, whose `invoke` is `body`."""
    store_body(host, name, body, **tool or {})
    return host.automations.store.save(AutomationSpec(name=name, tool_name=name, trigger=trigger, **fields))


def firings(host, automation):
    """Oldest first."""
    return host.automations.store.firings(automation.id, limit=200).items[::-1]


def outputs(host, automation):
    return [host.runs.get(one.run_id).output for one in firings(host, automation) if one.run_id]
