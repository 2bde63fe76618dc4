"""The part of `discourse` that concerns personas, under Discourse's new name (agent) and its old one."""

from collections.abc import Mapping

from pydantic import BaseModel, JsonValue

from toolhost.bindings.agent_records import Agent, AgentSettings
from toolhost.bindings.function import Effect, HostFunction, host_function
from toolhost.bindings.scope import RunScope
from toolhost.errors import ForumError, LimitError, NotFoundError


class RespondOptions(BaseModel):
    instructions: str | None = None
    whisper: bool | None = None


Updates = dict[str, JsonValue] | None


def _found(scope: RunScope, id_or_name: int | str, noun: str) -> Agent:
    if agent := scope.agents().find(id_or_name):
        return agent
    raise NotFoundError(f"{noun.capitalize()} not found")


def _changes(updates: Mapping[str, JsonValue]) -> dict[str, JsonValue]:
    """As in Discourse, a value of the wrong kind is passed over."""
    texts = [
        name for name in ("system_prompt", "description", "thinking_effort") if _is_text(updates.get(name))
    ]
    numbers = [name for name in ("temperature", "top_p") if type(updates.get(name)) in (int, float)]
    switches = ["enabled"] if isinstance(updates.get("enabled"), bool) else []
    return {name: updates[name] for name in (*texts, *numbers, *switches)}


def _is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip())


def _getter(noun: str) -> HostFunction:
    def get(scope: RunScope, name: int | str) -> Agent:
        return _found(scope, name, noun)

    return host_function(f"discourse.get{noun.capitalize()}", Effect.READ)(get)


def _updater(noun: str) -> HostFunction:
    name = f"update{noun.capitalize()}"

    def answer(agent: Agent) -> dict[str, object]:
        return {"success": True, noun: agent.model_dump(include=set(AgentSettings.model_fields))}

    def simulate(scope: RunScope, id_or_name: int | str, updates: Updates = None) -> dict[str, object]:
        scope.require_grant("edit_personas", name)
        return answer(_found(scope, id_or_name, noun).model_copy(update=_changes(updates or {})))

    def update(scope: RunScope, id_or_name: int | str, updates: Updates = None) -> dict[str, object]:
        scope.require_grant("edit_personas", name)
        changes = scope.masker.mask(_changes(updates or {}))
        author = f"tool {scope.tool.tool_name}"
        return answer(scope.agents().update(_found(scope, id_or_name, noun).id, changes, author))

    return host_function(f"discourse.{name}", Effect.WRITE, simulation=simulate)(update)


get_agent, get_persona = _getter("agent"), _getter("persona")
update_agent, update_persona = _updater("agent"), _updater("persona")


def _check_response(scope: RunScope, agent_id: int) -> None:
    from toolhost.bindings.llm import spend_model_call

    context, limits = scope.context, scope.limits
    if not _found(scope, agent_id, "agent").enabled:
        raise NotFoundError("Agent not found")
    if context.post_id is None and None in (context.message_id, context.channel_id):
        raise ForumError("No valid context for response")
    if scope.turn.depth >= limits.respond_depth:
        raise LimitError(f"respondTo calls are nested more than {limits.respond_depth} deep.")
    spend_model_call(scope)


def _simulate_response(
    scope: RunScope, agent_id: int, options: RespondOptions | None = None
) -> dict[str, object]:
    _check_response(scope, agent_id)
    ids = {"message_id": 0} if scope.context.post_id is None else {"post_id": 0, "post_number": 0}
    return {"success": True, **ids}


@host_function("discourse._respondTo", Effect.WRITE, simulation=_simulate_response)
def respond_to(scope: RunScope, agent_id: int, options: RespondOptions | None = None) -> dict[str, object]:
    _check_response(scope, agent_id)
    options = options or RespondOptions()
    instructions = scope.masker.mask(options.instructions)
    return {"success": True, **scope.agents().respond(scope, agent_id, instructions, bool(options.whisper))}
