"""Tries a model as a persona would use it. Many faults show only with a tool, or on a second turn."""

import time
from collections.abc import Callable

from pydantic import BaseModel, Field

from toolhost.errors import ModelError, ToolhostError
from toolhost.models.messages import Completion, Message, Prompt, ToolOffer

_CODE = "4172"
_TOOL = ToolOffer(
    "get_wifi_code",
    "Gives the code for a room's wireless network.",
    {
        "type": "object",
        "properties": {"room": {"type": "string", "enum": ["kitchen", "office"]}},
        "required": ["room"],
    },
)
_OPENING = (
    Message(role="system", content="Use your tool, then answer in one short sentence."),
    Message(role="user", content="What is the wifi code in the kitchen?"),
)
_SECOND_QUESTION = Message(role="user", content="Thank you. Say the code once more.")
_MAX_TOKENS = 2048
"""Leaves room for reasoning."""


class ConnectionTest(BaseModel):
    ok: bool
    message: str = Field(description="What the model said last, or why the test failed.")
    ms: int
    passed: list[str] = Field(description="The steps that went well, in order.")


def check_model(complete: Callable[[Prompt], Completion], name: str, most_tokens: int) -> ConnectionTest:
    started, messages = time.monotonic(), list(_OPENING)
    passed: list[str] = []

    def ask(forced_tool: str | None = None, *, text_only: bool = False) -> Message:
        limit = min(_MAX_TOKENS, most_tokens)
        completion = complete(Prompt([*messages], [_TOOL], forced_tool, text_only, max_tokens=limit))
        answer = completion.message
        if forced_tool and not any(call.name == forced_tool for call in answer.tool_calls):
            raise ModelError(
                f"The model '{name}' answered but did not call the tool, so it can serve only "
                f"llm.generate and personas that have no tools. It said: {answer.text or 'nothing'}"
            )
        if not (forced_tool or answer.text.strip()):
            asked = "a second question" if _SECOND_QUESTION in messages else "the tool's result"
            raise ModelError(f"The model '{name}' gave no words after {asked} ({completion.finish}).")
        messages.append(answer)
        messages.extend(Message(role="tool", content=_CODE, tool_call_id=c.id) for c in answer.tool_calls)
        return answer

    try:
        ask(_TOOL.name)
        passed.append("a tool call")
        ask(text_only=True)
        passed.append("the tool's result")
        messages.append(_SECOND_QUESTION)
        ok, message = True, ask(text_only=True).text
        passed.append("a second turn")
    except ToolhostError as error:
        ok, message = False, str(error)
    return ConnectionTest(
        ok=ok, message=message, ms=round((time.monotonic() - started) * 1000), passed=passed
    )
