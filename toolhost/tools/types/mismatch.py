"""Says where a value is wrong, what was expected and what came."""

import json
from typing import Self

MAX_SHOWN_CHARACTERS = 100
MAX_SHOWN_PROBLEMS = 10


class MismatchError(ValueError):
    """Raised at the wrong value. Each list or struct around it adds its step to the path."""

    def __init__(self, problems: list[tuple[str, str]]) -> None:
        self.problems = problems[:MAX_SHOWN_PROBLEMS]

    @classmethod
    def expected(cls, wanted: str, value: object) -> Self:
        return cls([("", f"expected {wanted}, got {shown(value)}")])

    def under(self, step: str) -> list[tuple[str, str]]:
        return [(step + path, problem) for path, problem in self.problems]

    def __str__(self) -> str:
        return "; ".join(
            f"{path.removeprefix('.')}: {problem}" if path else problem for path, problem in self.problems
        )


def shown(value: object) -> str:
    """A value appears whole or not at all: the masker would not recognise half of a secret."""
    try:
        text = json.dumps(value, ensure_ascii=False)
    except (TypeError, ValueError):
        return f"a value of type {type(value).__name__}"
    if len(text) <= MAX_SHOWN_CHARACTERS:
        return text
    if isinstance(value, str):
        return f"a string of {len(value)} characters"
    if isinstance(value, list | tuple):
        return f"a list of length {len(value)}"
    return "an object" if isinstance(value, dict) else f"a number of {len(text)} digits"
