"""For programs that run the loop themselves, with a provider's own SDK."""

from collections.abc import Mapping

from pydantic import BaseModel

from toolhost.accounts.caller import PYTHON
from toolhost.context import Context
from toolhost.models.messages import Json, Message
from toolhost.models.sdk_shapes import Sdk, read_call, result_shape, tool_shape
from toolhost.personas import results
from toolhost.personas.options import Tools
from toolhost.personas.toolbox import OfferedTool, Toolbox, listed
from toolhost.tools.run import RunOptions
from toolhost.tools.store import ToolStore


class ManualLoop:
    """Where `tools` is None, it means every enabled stored tool."""

    def __init__(self, store: ToolStore, toolbox: Toolbox) -> None:
        self._store = store
        self._toolbox = toolbox

    def specs(self, tools: Tools = None, provider: Sdk = "openai") -> list[Json]:
        return [tool_shape(provider, tool.offer()) for tool in self._gather(tools)]

    def execute(
        self, call: Mapping[str, object] | BaseModel, tools: Tools = None, context: Context | None = None
    ) -> Json:
        """Takes an OpenAI tool call or an Anthropic `tool_use` block. Returns the message to send back."""
        sdk, made = read_call(call.model_dump() if isinstance(call, BaseModel) else dict(call))
        offered = {tool.signature.model_name: tool for tool in self._gather(tools)}
        failed = True
        if made.name not in offered:
            text = results.unknown_tool(made.name, list(offered))
        elif offered[made.name].signature.requires_approval:
            text = results.CANNOT_ASK
        else:
            options = RunOptions(context=context or Context(), caller=PYTHON)
            run = self._toolbox.run(offered[made.name], made.arguments, options)
            text, failed = results.cut(results.result_text(run)), run.error is not None
        return result_shape(sdk, Message(role="tool", content=text, tool_call_id=made.id, is_error=failed))

    def _gather(self, tools: Tools) -> list[OfferedTool]:
        return self._toolbox.gather(self._store.enabled() if tools is None else listed(tools))
