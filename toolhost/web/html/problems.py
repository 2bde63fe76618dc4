"""What is wrong with a form, in the words of its page and not those of Pydantic."""

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from toolhost.validation import MAX_PROBLEMS_SHOWN, FieldsError

_WORDING = {
    "missing": "must be filled in",
    "string_too_long": "can have at most {max_length:,} characters",
    "string_too_short": "needs at least {min_length:,} characters",
    "string_pattern_mismatch": "has a character that it cannot have",
    "too_long": "can have at most {max_length:,} entries",
    "too_short": "needs at least {min_length:,} entries",
    "greater_than": "must be more than {gt:,}",
    "greater_than_equal": "must be at least {ge:,}",
    "less_than": "must be less than {lt:,}",
    "less_than_equal": "must be at most {le:,}",
    "literal_error": "must be {expected}",
    "extra_forbidden": "is not a known setting",
    "finite_number": "must be a number",
}
_TYPES = {
    "int": "a whole number",
    "float": "a number",
    "bool": "on or off",
    "string": "text",
    "date": "a date",
    "datetime": "a date and time",
    "dict": "a JSON object",
    "model": "a JSON object",
    "list": "a list",
    "tuple": "a list",
}
_LABELS = {"cron": "Cron expression", "params": "Arguments"}


class Problem(BaseModel):
    field: str
    """The name of its control, whose own label the page then shows."""
    label: str
    text: str

    def __str__(self) -> str:
        return f"{self.label}: {self.text}." if self.label else f"{self.text[:1].upper()}{self.text[1:]}."


def problems_in(error: Exception) -> list[Problem]:
    if isinstance(error, FieldsError):
        return [_problem(details) for details in error.details]
    if isinstance(error, ValidationError):
        return [_problem(details) for details in error.errors()[:MAX_PROBLEMS_SHOWN]]
    return []


def lead_of(error: Exception) -> str:
    return f"{error.subject}." if isinstance(error, FieldsError) else ""


def plainly(error: Exception) -> str:
    if problems := problems_in(error):
        return " ".join([lead_of(error), *map(str, problems)]).strip()
    return str(error)


def _problem(details: ErrorDetails) -> Problem:
    path = details["loc"]
    label = " › ".join(_label(step) for step in path)
    return Problem(field=".".join(map(str, path)), label=label, text=_text(details).removesuffix("."))


def _label(step: str | int) -> str:
    if isinstance(step, int):
        return str(step + 1)
    return _LABELS.get(step) or step.replace("_", " ").capitalize()


def _text(details: ErrorDetails) -> str:
    kind, facts = details["type"], details.get("ctx", {})
    if kind.endswith("too_short") and facts["min_length"] == 1:
        return _WORDING["missing"]
    if kind in _WORDING:
        return _WORDING[kind].format(**facts)
    if wanted := _TYPES.get(kind.partition("_")[0]):
        return f"must be {wanted}"
    return details["msg"].removeprefix("Value error, ")
