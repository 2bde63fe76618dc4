"""A case as a form. What an admin mostly edits has its own fields, and the rest is JSON."""

import json
from collections.abc import Mapping

from toolhost.errors import InvalidError
from toolhost.models.messages import Json, parse_json
from toolhost.personas.testing.case import CallPattern, Case
from toolhost.text import clip
from toolhost.validation import invalid_input
from toolhost.web.html.fields import multiline

_CALLS = ("must_call", "must_not_call")
_WORDS = ("must_contain", "must_not_contain")
_OWN_FIELDS = ("name", "pass_rate", *_CALLS, *_WORDS)


def fields_of(case: Case | None) -> dict[str, str]:
    if case is None:
        return {"pass_rate": "100", "recording": _text({"replies": []})}
    recording = {key: value for key, value in case.written().items() if key not in _OWN_FIELDS}
    *earlier, last = recording.pop("messages")
    question = last.pop("text", "")
    recording |= {"messages": earlier} if earlier else {}
    recording |= {"question": last} if last else {}
    return {
        "name": case.name,
        "question": question,
        "pass_rate": f"{case.pass_rate * 100:.10g}",
        **{key: "\n".join(map(_line, getattr(case, key))) for key in _CALLS},
        **{key: "\n".join(" ".join(words.split()) for words in getattr(case, key)) for key in _WORDS},
        "recording": _text({"replies": [], **recording}),
    }


def case_in(form: Mapping[str, str]) -> Case:
    recording = _object(form["recording"].strip() or "{}", "The recording")
    earlier, question = recording.pop("messages", []), recording.pop("question", {})
    if not (isinstance(earlier, list) and isinstance(question, dict)):
        raise InvalidError("In the recording, `messages` must be a list, and `question` an object.")
    if misplaced := [key for key in _OWN_FIELDS if key in recording]:
        raise InvalidError(f"`{misplaced[0]}` has a field of its own. Take it out of the recording.")
    try:
        pass_rate = round(float(form["pass_rate"]) / 100, 12)
    except ValueError:
        raise InvalidError("The share of trials that must pass is a number from 1 to 100.") from None
    fields = {
        "name": form["name"],
        "messages": [*earlier, question | {"text": multiline(form["question"])}],
        "pass_rate": pass_rate,
        **{key: [_call(line) for line in _lines(form[key])] for key in _CALLS},
        **{key: _lines(form[key]) for key in _WORDS},
    }
    with invalid_input("Not saved"):
        return Case.model_validate(recording | fields)


def _line(call: CallPattern) -> str:
    return f"{call.tool} {json.dumps(call.arguments, ensure_ascii=False)}" if call.arguments else call.tool


def _call(line: str) -> Json:
    tool, brace, rest = line.partition("{")
    if len(tool.split()) != 1 or "(" in tool:
        raise InvalidError(f'Write a call as order_status {{"id": 7}}, not as {clip(line, 100)}')
    tool = tool.strip()
    return {"tool": tool, "arguments": _object(brace + rest, f"What follows {tool}") if brace else {}}


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.split("\n") if line.strip()]


def _text(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)


def _object(text: str, what: str) -> Json:
    try:
        value = parse_json(text)
    except ValueError as error:
        raise InvalidError(f"{what} is not JSON: {error}.") from None
    if not isinstance(value, dict):
        raise InvalidError(f"{what} must be a JSON object.")
    return value
