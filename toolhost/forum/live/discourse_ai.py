"""The tools and agents of a site's Discourse AI plugin, which only its admins may read."""

from dataclasses import dataclass

from pydantic import Field

from toolhost.errors import ForumError
from toolhost.forum.live import wire
from toolhost.forum.live.client import RestClient
from toolhost.forum.values import SYSTEM, Value

PLUGIN = "/admin/plugins/discourse-ai"
EVERYONE_GROUP = 0


class PluginOffError(ForumError):
    pass


class _Tools(Value):
    ai_tools: list[wire.JsonObject]


class _Agents(Value):
    ai_agents: list[wire.JsonObject] = Field(default=[])
    ai_personas: list[wire.JsonObject] = Field(default=[], description="Their name before 2026.")


class _Groups(Value):
    groups: tuple[wire.Group, ...] = ()


@dataclass(frozen=True)
class DiscourseAi:
    tools: list[wire.JsonObject]
    agents: list[wire.JsonObject]
    group_names: dict[int, str]


def read_discourse_ai(client: RestClient) -> DiscourseAi:
    """From the lists, which say more than the export files, and cost no request for each record."""
    tools = client.get(_Tools, SYSTEM, f"{PLUGIN}/ai-tools.json")
    agents = client.get(_Agents, SYSTEM, f"{PLUGIN}/ai-agents.json")
    agents = agents or client.get(_Agents, SYSTEM, f"{PLUGIN}/ai-personas.json")
    if tools is None or agents is None:
        raise PluginOffError(
            f"{client.settings.url} does not list its tools and agents. Is the site setting "
            "discourse_ai_enabled on?"
        )
    groups = (client.get(_Groups, SYSTEM, "/site.json") or _Groups()).groups
    names = {group.id: group.names[0] for group in groups if group.names}
    names |= wire.AUTOMATIC_GROUPS | {EVERYONE_GROUP: "everyone"}
    return DiscourseAi(tools.ai_tools, agents.ai_agents or agents.ai_personas, names)
