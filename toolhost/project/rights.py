"""What a tool, a persona or an automation could do after a change, and cannot do now."""

from collections.abc import Iterable, Iterator

from toolhost.automations.spec import AutomationSpec
from toolhost.limits import Limits
from toolhost.personas.spec import Persona
from toolhost.project.items import AnyItem, AutomationItem, PersonaItem, ToolItem
from toolhost.tools.import_export.safety import stricter_settings
from toolhost.tools.spec import ADMIN_FIELDS, ToolLimits, ToolSpec

_LIMITING_OPTIONS = ("allowed_hosts", "base_query")
"""Of built-in tools. They narrow what a persona can read."""


def gains_between(old: AnyItem | None, new: AnyItem, limits: Limits) -> list[str]:
    match new:
        case ToolItem():
            before = old if isinstance(old, ToolItem) else None
            enabled = ["is enabled again"] if before and new.enabled > before.enabled else []
            return [*_of_tool(before.spec if before else None, new.spec, limits), *enabled]
        case PersonaItem():
            return list(_of_persona(old.spec if isinstance(old, PersonaItem) else None, new.spec))
        case AutomationItem():
            return list(_of_automation(old.spec if isinstance(old, AutomationItem) else None, new.spec))
    return []


def _of_tool(old: ToolSpec | None, new: ToolSpec, site: Limits) -> Iterator[str]:
    nothing = dict.fromkeys(
        ("grants", "private_hosts", "secret_contracts", "connections", "uses", "tags"), ()
    )
    old = old or new.model_copy(update={**nothing, "limits": ToolLimits(), "read_only": False})
    allowed = stricter_settings(old, {key: getattr(new, key) for key in ADMIN_FIELDS}, site)
    yield from _added("gets the grant", old.grants, new.grants)
    yield from _added("may reach the private host", allowed["private_hosts"], new.private_hosts)
    if old.allowed_hosts and not new.allowed_hosts:
        yield "may reach every public host"
    elif old.allowed_hosts:
        yield from _added("may reach", allowed["allowed_hosts"], new.allowed_hosts)
    if old.requires_approval > new.requires_approval:
        yield "no longer needs approval"
    elif old.requires_approval and old.approver == "admin" != new.approver:
        yield "can be approved by whoever asks"
    if new.read_only > old.read_only:
        yield "tells MCP clients that it changes nothing"
    yield from _added("goes to each persona and key with the tag", old.tags, new.tags)
    yield from _added("asks for the secret", old.secret_aliases, new.secret_aliases)
    yield from _added("asks for the connection", old.connections, new.connections)
    yield from _added("may call the tool", old.uses, new.uses)
    before, after = old.limits.applied_to(site), new.limits.applied_to(site)
    for name in ToolLimits.model_fields:
        if getattr(after, name) > getattr(before, name):
            yield f"has {name} raised from {getattr(before, name):,} to {getattr(after, name):,}"


def _of_persona(old: Persona | None, new: Persona) -> Iterator[str]:
    if old and new.enabled > old.enabled:
        yield "is enabled again"
    old = old or Persona(system_prompt=new.system_prompt)
    for verb, is_builtin in (("may call the tool", False), ("may call the built-in tool", True)):
        had, has = ([tool.name for tool in each.tools if tool.builtin == is_builtin] for each in (old, new))
        yield from _added(verb, had, has)
    options = {tool.reference: tool.options for tool in old.tools}
    for tool in new.tools:
        before = options.get(tool.reference, tool.options)
        for name in _LIMITING_OPTIONS:
            if before.get(name) and (value := tool.options.get(name)) != before[name]:
                yield f"has another {name} for {tool.name}: {value or 'none'}"
    yield from _added("may call each tool with the tag", old.tool_tags, new.tool_tags)
    if new.tool_mode == "code" != old.tool_mode:
        yield "runs code that the model writes"
    yield from _added("answers the group", old.allowed_groups, new.allowed_groups)
    for name in Persona.model_fields:
        if name.startswith("allow_") and getattr(new, name) > getattr(old, name):
            yield f"answers {name.removeprefix('allow_').replace('_', ' ')}"
    if new.forum_username != old.forum_username:
        yield f"speaks as @{new.forum_username}" if new.forum_username else "speaks as the site's bot"


def _of_automation(old: AutomationSpec | None, new: AutomationSpec) -> Iterator[str]:
    if not new.enabled:
        return
    action = ("tool_name", "persona", "trigger", "cron", "enabled")
    if old is None or any(getattr(old, name) != getattr(new, name) for name in action):
        when = f"at {new.cron}" if new.cron else f"on {new.trigger}"
        yield f"sets off {new.tool_name or new.persona} {when}"
    if new.reply == "post" and not (old and old.reply == "post"):
        yield "replies in public"
    if old and old.categories:
        yield from _added("runs in", old.categories, new.categories or ["every category"])


def _added(verb: str, before: Iterable[str], after: Iterable[str]) -> list[str]:
    had = set(before)
    return [f"{verb} {each}" for each in after if each not in had]
