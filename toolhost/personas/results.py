"""What a model is told of a tool call."""

import json
from collections.abc import Sequence

from toolhost.models.tokens import truncate_tokens
from toolhost.text import clip, storable
from toolhost.tools.code import code_report, is_code
from toolhost.tools.run import Run

MAX_RESULT_TOKENS = 30_000
_CUT_NOTICE = "\n[The result was too long and has been cut off here.]"

DECLINED = {
    "admin": "Error: An admin declined this call, so the tool did not run. Do not try it again.",
    "asker": "Error: The user declined this call, so the tool did not run. Do not try it again.",
}
CANNOT_ASK = "Error: The tool did not run: it needs an admin's approval, which cannot be asked for here."
LEFT_BEHIND = "Error: The tool did not run: the conversation went on without it."
INTERRUPTED = "Error: The run was interrupted and was not repeated. It may or may not have taken effect."


def result_text(run: Run) -> str:
    if is_code(run):
        return _compact(code_report(run))
    if run.error:
        return f"Error: {run.error.message.strip() or 'The tool failed without saying why.'}"
    return output_text(run.output)


def output_text(output: object) -> str:
    if output is None:
        return "Success"
    if isinstance(output, str):
        # Providers refuse a blank result.
        return storable(output) if output.strip() else "Success (the result is empty)"
    return _compact(output)


def _compact(value: object) -> str:
    return storable(json.dumps(value, ensure_ascii=False, separators=(",", ":")))


def cut(text: str, tokens: int = MAX_RESULT_TOKENS, model_id: str | None = None) -> str:
    kept = truncate_tokens(text, tokens, model_id)
    return text if len(kept) == len(text) else kept + _CUT_NOTICE


def unknown_tool(name: str, known: Sequence[str]) -> str:
    others = f"The tools are: {', '.join(known)}." if known else "There are no tools."
    return f"Error: There is no tool named {clip(name, 100)!r}. {others}"
