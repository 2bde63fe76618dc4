"""What a model is told at the start of a turn, beside the conversation itself."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from toolhost.context import Context
from toolhost.models.messages import Message
from toolhost.personas.spec import Persona
from toolhost.personas.toolbox import OfferedTool, Toolbox
from toolhost.services import Services
from toolhost.text import storable
from toolhost.tools.run import EntryPoint, RunOptions

_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_FROM_CONTEXT = (
    "site_url",
    "site_title",
    "site_description",
    "participants",
    "username",
    "resource_url",
    "inferred_concepts",
    "user_language",
    "temporal_context",
    "top_categories",
)


@dataclass(frozen=True)
class Briefing:
    system: str
    examples: list[Message]
    preface: str
    """Goes before the user's last message."""


class Briefer:
    def __init__(self, services: Services, toolbox: Toolbox) -> None:
        self._services = services
        self._toolbox = toolbox

    def brief(self, persona: Persona, tools: Sequence[OfferedTool], options: RunOptions) -> Briefing:
        values = self._placeholders(options.context)

        def filled(text: str) -> str:
            return _PLACEHOLDER.sub(lambda match: values.get(match[1], match[0]), text)

        preface = self._from_hooks("customContext", tools, options)
        additions = self._from_hooks("customSystemMessage", tools, options)
        system = [filled(persona.system_prompt), options.context.custom_instructions, *additions]
        examples = []
        for question, answer in persona.examples:
            examples += [
                Message(role="user", content=filled(question)),
                Message(role="assistant", content=filled(answer)),
            ]
        return Briefing("\n".join(filter(None, system)), examples, "".join(f"{text}\n\n" for text in preface))

    def _placeholders(self, context: Context) -> dict[str, str]:
        site, moment = self._services.site.get(), datetime.now(UTC)
        values = {
            "date": f"{moment:%B} {moment.day}, {moment.year}",
            "time": f"{moment:%Y-%m-%d %H:%M:%S} UTC",
            "site_url": site.url,
            "site_title": site.title,
            "site_description": site.description,
        }
        for name in _FROM_CONTEXT:
            if (value := getattr(context, name)) is not None:
                values[name] = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
        return values

    def _from_hooks(self, hook: EntryPoint, tools: Sequence[OfferedTool], options: RunOptions) -> list[str]:
        texts = []
        for tool in tools:
            if not tool.mentions(hook):
                continue
            run = self._toolbox.run(tool, "", replace(options, entry=hook))
            if run.error:
                self._services.error_log.record(
                    "hook", run.tool_name, f"{hook} was skipped: {run.error.message}", run.id
                )
            elif isinstance(run.output, str) and run.output.strip():
                texts.append(storable(run.output))
        return texts
