from collections.abc import Callable, Sequence
from typing import Any, get_args

import click

from toolhost import Toolhost
from toolhost.accounts.caller import CLI
from toolhost.admin import personas
from toolhost.cli.options import Decorator, given, together
from toolhost.cli.output import json_option, print_json, print_list, say
from toolhost.cli.persona_tests import tests_group
from toolhost.errors import NotFoundError
from toolhost.personas.spec import AttachedTool, Persona, StoredPersona, ToolMode
from toolhost.validation import invalid_input


def _switch(option: str, field: str, what: str) -> Decorator:
    return click.option(f"--{option}/--no-{option}", field, default=None, help=f"Answer {what}.")


_settings = together(
    click.option("--prompt", "system_prompt", metavar="TEXT", help="The system prompt."),
    click.option("--description", metavar="TEXT"),
    click.option("--model", metavar="NAME", help='"" for the default model.'),
    click.option("--temperature", type=float),
    click.option("--tool", "attach", multiple=True, metavar="NAME", help="Attach a stored or built-in tool."),
    click.option(
        "--forced-tool", "force", multiple=True, metavar="NAME", help="Attach one that must be called."
    ),
    click.option("--tag", "tool_tags", multiple=True, help='It has the tools with these tags; "" for none.'),
    click.option(
        "--tool-mode", type=click.Choice(["auto", *get_args(ToolMode)]), help="How its tools are offered."
    ),
    click.option(
        "--group", "allowed_groups", multiple=True, metavar="NAME", help="Only these groups; or `everyone`."
    ),
    _switch("mentions", "allow_topic_mentions", "mentions in topics"),
    _switch("messages", "allow_personal_messages", "private messages"),
    _switch("chat-mentions", "allow_chat_channel_mentions", "mentions in chat channels"),
    _switch("chat-messages", "allow_chat_direct_messages", "direct chats"),
    click.option(
        "--account",
        "forum_username",
        metavar="USERNAME",
        help='Its own forum account; "" for the site\'s bot.',
    ),
    click.option("--vision/--no-vision", "vision_enabled", default=None, help="See the images in posts."),
    click.option("--max-pixels", "vision_max_pixels", type=int, help="Shrink larger images."),
    click.option(
        "--fragments",
        "rag_conversation_chunks",
        type=int,
        help="How many of its documents' go with a question.",
    ),
    click.option("--chunk-tokens", "rag_chunk_tokens", type=int, help="The size of a fragment."),
    click.option("--chunk-overlap-tokens", "rag_chunk_overlap_tokens", type=int),
)


@click.group("persona")
def persona_command() -> None:
    """Manage personas."""


persona_command.add_command(tests_group)


@persona_command.command("add")
@click.argument("name")
@_settings
def add(name: str, **settings: Any) -> None:
    """Create a persona."""
    if settings["system_prompt"] is None:
        raise click.UsageError("Give the system prompt with --prompt.")
    with invalid_input("Persona"):
        spec = Persona(name=name, system_prompt=settings["system_prompt"])
    with Toolhost() as host:
        _report(personas.save(host, CLI, _changed(spec, **settings)))


@persona_command.command("set")
@click.argument("name")
@_settings
@click.option("--detach", multiple=True, metavar="NAME", help="Take a tool off.")
def set_fields(name: str, **settings: Any) -> None:
    """Change a persona, which saves a new version."""
    _update(name, lambda spec: _changed(spec, **settings))


@persona_command.command("enable")
@click.argument("name")
def enable(name: str) -> None:
    """Let a persona answer."""
    _update(name, lambda spec: spec.changed(enabled=True))


@persona_command.command("disable")
@click.argument("name")
def disable(name: str) -> None:
    """Stop a persona from answering."""
    _update(name, lambda spec: spec.changed(enabled=False))


@persona_command.command("list")
@json_option
def list_personas(as_json: bool) -> None:
    """List the personas."""
    with Toolhost() as host:
        listed = host.personas.store.all()
    print_list(
        listed,
        ("Name", "Enabled", "Model", "Groups", "Tools"),
        lambda persona: _row(persona.spec),
        empty="There are no personas. Add one with `toolhost persona add` or `toolhost import`.",
        as_json=as_json,
    )


@persona_command.command("show")
@click.argument("name")
def show(name: str) -> None:
    """Print all of a persona's settings, as JSON."""
    with Toolhost() as host:
        print_json(host.personas.store.get(name).model_dump(mode="json"))


@persona_command.command("delete")
@click.argument("name")
def delete(name: str) -> None:
    """Delete a persona with its versions and documents. Its tools and conversations stay."""
    with Toolhost() as host:
        personas.delete(host, CLI, name)
    say(f"Deleted {name}.")


def _update(name: str, change: Callable[[Persona], Persona]) -> None:
    with Toolhost() as host:
        _report(personas.update(host, CLI, name, change))


def _report(persona: StoredPersona) -> None:
    remark = "" if persona.spec.enabled else ", and disabled"
    say(f"{persona.spec.name} is at version {persona.version}{remark}.")


def _row(spec: Persona) -> tuple[str, ...]:
    groups, tools = ", ".join(spec.allowed_groups), ", ".join(tool.name for tool in spec.tools)
    return spec.name, "yes" if spec.enabled else "no", spec.model or "(default)", groups, tools


def _changed(
    spec: Persona, attach: Sequence[str], force: Sequence[str], detach: Sequence[str] = (), **settings: object
) -> Persona:
    tools = {tool.reference: tool for tool in spec.tools}
    with invalid_input("Tool"):
        named = {name: AttachedTool.model_validate(name) for name in (*attach, *force, *detach)}
    for name in detach:
        # By its plain name too, as the package that added a built-in tool may be gone.
        if not (tools.pop(named[name].reference, None) or tools.pop(name, None)):
            raise NotFoundError(f"{name} is not attached to {spec.name}.")
    for name in (*attach, *force):
        tool = tools.get(named[name].reference, named[name])
        tools[tool.reference] = tool.model_copy(update={"forced": name in force})
    changes = given(settings)
    changes |= {field: None for field in ("model", "forum_username") if changes.get(field) == ""}
    if changes.get("tool_mode") == "auto":
        changes["tool_mode"] = None
    if changes.get("tool_tags") == ("",):
        changes["tool_tags"] = ()
    return spec.changed(**changes, tools=[*tools.values()])
