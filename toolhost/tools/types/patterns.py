"""Regular expressions as JSON Schema writes them, on an engine that never backtracks."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from pydantic_core import SchemaError, SchemaValidator, core_schema

MAX_PATTERN_LENGTH = 1000
MAX_STEPS = 20_000_000
"""For all the strings of one value. At worst, the engine takes each character through each of its states."""

_TOKEN = re.compile(
    r"\[\^?(?:\\.|[^\]\\])*\]|\\[pPu]\{[^}]*\}|\\u[0-9a-fA-F]{4}|\\x[0-9a-fA-F]{2}|\\."
    r"|\((?:\?(?:<?[=!]|P?<\w+>|[a-z-]*:))?|(?:\{\d{1,9}(?:,\d{0,9})?\}|[*+?])\??|.",
    re.DOTALL,
)
_IN_CLASS = re.compile(r"\\.|-(?=\\[dDwWsS])|(?<=-)-|[\[&~]", re.DOTALL)
# The engine would read these otherwise than JavaScript does: its \d takes the digits of every script.
_RESPELLED = {
    r"\d": "[0-9]",
    r"\D": "[^0-9]",
    r"\w": "[0-9A-Za-z_]",
    r"\W": "[^0-9A-Za-z_]",
    r"\<": "<",
    r"\>": ">",
    r"\0": r"\x00",
}
_OUTSIDE_CLASS = _RESPELLED | {r"\b": r"(?-u:\b)", r"\B": r"(?-u:\B)", "{": r"\{", "[^]": "(?s:.)"}
_INSIDE_CLASS = _RESPELLED | {r"\b": r"\x08"} | {sign: f"\\{sign}" for sign in "-[&~"}
_UNSUPPORTED = {
    r"\(\?[=!]": "a lookahead",
    r"\(\?<[=!]": "a lookbehind",
    r"\\[1-9k]": "a backreference",
}


@dataclass(frozen=True)
class Pattern:
    validator: SchemaValidator
    states: int
    """About how many the engine can be in at once."""

    def occurs_in(self, text: str) -> bool:
        return self.validator.isinstance_python(text)


@lru_cache(maxsize=512)
def compiled(pattern: str) -> Pattern:
    """Raises a ValueError that names what it cannot take."""
    tokens = _TOKEN.findall(pattern)
    for token in tokens:
        for sign, name in _UNSUPPORTED.items():
            if re.fullmatch(sign, token):
                raise ValueError(f"{token} is {name}, which a pattern cannot have")
    try:
        schema = core_schema.str_schema(pattern="".join(_respelled(tokens)), regex_engine="rust-regex")
        return Pattern(SchemaValidator(schema), _states(tokens))
    except SchemaError as error:
        reason = str(error).splitlines()[-1].strip().removeprefix("SchemaError: ").removeprefix("error: ")
        raise ValueError(f"the pattern cannot be used: {reason}") from None


def _respelled(tokens: list[str]) -> Iterator[str]:
    for token in tokens:
        if token in _OUTSIDE_CLASS or not token.startswith("["):
            yield _OUTSIDE_CLASS.get(token, token)
        else:
            yield "[" + _IN_CLASS.sub(lambda found: _INSIDE_CLASS.get(found[0], found[0]), token[1:])


def _states(tokens: list[str]) -> int:
    """A counted repeat is written out, unless it can begin at only one place, as in ^.{1,5000}$."""
    groups, last = [0], 0
    has_one_start = tokens[:1] == ["^"] and "|" not in tokens
    for token in tokens:
        if token.startswith("("):
            groups.append(0)
            has_one_start = False
        elif token == ")" and len(groups) > 1:
            last = groups.pop()
            groups[-1] += last
        elif token[0] in "*+?" or (token[0] == "{" and token[1:]):
            times = max(map(int, re.findall(r"\d+", token)), default=1)
            if not has_one_start and times > 1:
                groups[-1] += last * (times - 1)
                last *= times
            has_one_start = has_one_start and token[1:-1].isdigit()
        else:
            last = 1
            groups[-1] += 1
    return max(1, sum(groups))
