"""For programs that run the loop themselves, with a provider's own SDK."""

from collections.abc import Mapping

from pydantic import BaseModel

from toolhost.accounts.caller import PYTHON
from toolhost.context import Context
from toolhost.errors import InvalidError
from toolhost.models.dialect import dialect_of
from toolhost.models.messages import Json, Message
from toolhost.models.spec import Provider
from toolhost.personas import results
from toolhost.personas.options import Tools
from toolhost.personas.toolbox import OfferedTool, Toolbox, listed
from toolhost.tools.run import RunOptions
from toolhost.tools.store import ToolStore


class OwnLoop:
    """Where `tools` is None, it means every enabled stored tool."""

    def __init__(self, store: ToolStore, toolbox: Toolbox) -> None:
        self._store = store
        self._toolbox = toolbox

    def specs(self, tools: Tools = None, provider: Provider = "openai") -> list[Json]:
        return [dialect_of(provider).tool_shape(tool.offer()) for tool in self._gather(tools)]

    def execute(
        self, call: Mapping[str, object] | BaseModel, tools: Tools = None, context: Context | None = None
    ) -> Json:
        """Takes an OpenAI tool call or an Anthropic `tool_use` block. Returns the message to send back."""
        shape = call.model_dump() if isinstance(call, BaseModel) else dict(call)
        if "function" not in shape and "input" not in shape:
            raise InvalidError(
                "This is not a tool call: it has neither OpenAI's `function` nor Anthropic's `input`."
            )
        dialect = dialect_of("openai" if "function" in shape else "anthropic")
        made = dialect.call_from(shape)
        offered = {tool.signature.model_name: tool for tool in self._gather(tools)}
        failed = True
        if made.name not in offered:
            text = results.unknown_tool(made.name, list(offered))
        elif offered[made.name].signature.requires_approval:
            text = results.CANNOT_ASK
        else:
            options = RunOptions(context=context or Context(), caller=PYTHON)
            run = self._toolbox.run(offered[made.name], "".join(made.arguments), options)
            text, failed = results.cut(results.result_text(run)), run.error is not None
        return dialect.result_shape(Message(role="tool", content=text, tool_call_id=made.id, is_error=failed))

    def _gather(self, tools: Tools) -> list[OfferedTool]:
        return self._toolbox.gather(self._store.enabled() if tools is None else listed(tools))
