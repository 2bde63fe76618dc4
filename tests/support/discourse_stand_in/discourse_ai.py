"""The admin routes of plugins/discourse-ai, none of which is in the OpenAPI file."""

from tests.support.discourse_stand_in.routing import NOT_FOUND, route

PLUGIN = "/admin/plugins/discourse-ai"


def add_tool(site, tool_name, script="function invoke() { return 1 }", **fields):
    """app/serializers/ai_custom_tool_serializer.rb. Returns how an agent names it."""
    record = {
        "id": len(site.ai_tools) + 7,
        "name": tool_name.title(),
        "tool_name": tool_name,
        "description": "Does it.",
        "summary": "Does it",
        "parameters": [],
        "script": script,
        "secret_contracts": [],
        "secret_bindings": [],
        "rag_chunk_tokens": 374,
        "rag_chunk_overlap_tokens": 10,
        "rag_llm_model_id": None,
        "created_by_id": 1,
        "rag_uploads": [],
    }
    site.ai_tools.append(record | fields)
    return f"custom-{record['id']}"


def add_agent(site, name, **fields):
    """app/serializers/localized_ai_agent_serializer.rb, with the defaults of app/models/ai_agent.rb."""
    unset = (
        "temperature top_p default_llm_id user_id rag_llm_model_id max_turn_tokens response_format examples"
    )
    off = "system priority vision_enabled force_default_llm require_approval allow_topic_mentions"
    record = {
        **dict.fromkeys((*unset.split(), "user", "default_llm")),
        **dict.fromkeys((*off.split(), "allow_chat_channel_mentions", "allow_chat_direct_messages"), False),
        **{key: [] for key in ("tools", "mcp_server_ids", "mcp_servers", "features", "rag_uploads")},
        "id": len(site.ai_agents) + 1,
        "name": name,
        "description": "Helps.",
        "system_prompt": "Help.",
        "enabled": True,
        "allowed_group_ids": [3],
        "vision_max_pixels": 1_048_576,
        "rag_chunk_tokens": 374,
        "rag_chunk_overlap_tokens": 10,
        "rag_conversation_chunks": 10,
        "show_thinking": True,
        "forced_tool_count": -1,
        "allow_personal_messages": True,
        "execution_mode": "default",
        "compression_threshold": 80,
        "mcp_server_tool_names": {},
    }
    site.ai_agents.append(record | fields)


def _is_served(call):
    """Its controllers in app/controllers/discourse_ai/admin/ require the plugin, and an admin."""
    return call.site.ai_routes and call.user and call.user.admin


@route("GET", f"{PLUGIN}/ai-tools.json")
def tools(call):
    return {"ai_tools": call.site.ai_tools, "meta": {}} if _is_served(call) else NOT_FOUND


@route("GET", PLUGIN + "/{name}.json")
def agents(call, name):
    if not _is_served(call) or name != call.site.ai_routes:
        return NOT_FOUND
    return {name.replace("-", "_"): call.site.ai_agents, "meta": {}}
