"""Reads and writes a folder's text, YAML and JSON. An error names its file and line."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Any

import webencodings
from pydantic import ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode

from toolhost.errors import InvalidError, LimitError
from toolhost.project.items import as_in_git
from toolhost.text import well_formed
from toolhost.tools.types.scalars import parse_json
from toolhost.validation import MAX_PROBLEMS_SHOWN, read_up_to

MAX_FILE_BYTES = 64_000_000
MAX_YAML_VALUES = 1_000_000
"""With aliases written out."""
_TIMESTAMP = "tag:yaml.org,2002:timestamp"


class _DatesAsText(SafeConstructor):
    """Every value is JSON in the end, which has no dates."""


_DatesAsText.add_constructor(_TIMESTAMP, SafeConstructor.construct_yaml_str)


def read_text(path: Path) -> str:
    data = read_up_to(path, min(path.stat().st_size, MAX_FILE_BYTES) if path.exists() else 0)
    if len(data) > MAX_FILE_BYTES:
        raise LimitError(f"{path} has more than {MAX_FILE_BYTES:,} bytes.")
    try:
        return as_in_git(webencodings.decode(data, "utf-8", errors="strict")[0])
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InvalidError(f"{path}:{line}: this is not UTF-8 text. Save it as UTF-8.") from None


def write_text(path: Path, text: str) -> None:
    """Leaves a file that has this text alone, and keeps the line ends of one that has another."""
    try:
        before = path.read_bytes() if path.exists() else None
        data = (text.replace("\n", "\r\n") if before and b"\r\n" in before else text).encode()
        if data != before:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
    except OSError as error:
        raise InvalidError(f"Cannot write {path}: {error.strerror}.") from None


def read_json(path: Path) -> dict[str, Any]:
    try:
        value = parse_json(text := read_text(path))
        return _mapping(path, well_formed(value) if "\\ud" in text.lower() else value)
    except json.JSONDecodeError as error:
        raise InvalidError(f"{path}:{error.lineno}: this is not JSON. {error.msg}.") from None
    except (ValueError, RecursionError) as error:
        raise InvalidError(f"{path}: this is not JSON. {error}.") from None


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False) + "\n")


def read_yaml(path: Path) -> dict[str, Any]:
    text = read_text(path)
    try:
        value = parse_yaml(text)
    except MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InvalidError(f"{path}:{line}: this is not YAML: {error.problem}.") from None
    except (YAMLError, RecursionError, TypeError, ValueError) as error:
        raise InvalidError(f"{path}: this is not YAML: {str(error).splitlines()[0]}.") from None
    if "*" in text and _has_too_many_values(value):
        raise LimitError(f"{path}: its aliases stand for more than {MAX_YAML_VALUES:,} values.")
    return _mapping(path, {} if value is None else value)


@contextmanager
def located(path: Path, keys: Sequence[str] = (), elsewhere: Mapping[str, Path] = {}) -> Iterator[None]:
    """For checking what `path` holds. `keys` are those it may have; the fields `elsewhere` have own files."""
    try:
        yield
    except ValidationError as error:
        problems = error.errors()[:MAX_PROBLEMS_SHOWN]
        raise InvalidError("\n".join(_told(each, path, keys, elsewhere) for each in problems)) from None


def error_at(path: Path, steps: Sequence[str | int], message: str) -> InvalidError:
    try:
        # JSON is YAML too.
        root = YAML(typ="safe").compose(read_text(path))
    except (YAMLError, InvalidError):
        root = None
    return InvalidError(f"{path}:{_line_of(root, steps)}: {message}")


def _told(problem: ErrorDetails, path: Path, keys: Sequence[str], elsewhere: Mapping[str, Path]) -> str:
    steps, message = problem["loc"], problem["msg"].removeprefix("Value error, ")
    if steps and steps[0] in elsewhere:
        return f"{elsewhere[str(steps[0])]}: {steps[0]}: {message}"
    if problem["type"] == "extra_forbidden":
        close = get_close_matches(str(steps[-1]).lower(), keys if len(steps) == 1 else (), 1)
        message = f"unknown key `{steps[-1]}`." + (f" Did you mean `{close[0]}`?" if close else "")
    elif steps:
        message = f"{'.'.join(map(str, steps))}: {message}"
    return str(error_at(path, steps, message))


def _line_of(node: Node | None, steps: Sequence[str | int]) -> int:
    """Of the deepest step that the file has. Some steps are pydantic's own, such as a union's tag."""
    line = 0
    for step in steps:
        if isinstance(node, MappingNode):
            for key, value in node.value:
                if key.value == str(step):
                    line, node = key.start_mark.line, value
                    break
        elif isinstance(node, SequenceNode) and isinstance(step, int) and step < len(node.value):
            line, node = node.value[step].start_mark.line, node.value[step]
    return line + 1


def _mapping(path: Path, value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InvalidError(f"{path}:1: it must hold keys with their values.")
    return value


def parse_yaml(text: str) -> Any:
    return _reader().load(text)


@cache
def _reader() -> YAML:
    """Kept, since making one looks for plug-ins on the disk."""
    reader = YAML(typ="safe")
    reader.Constructor = _DatesAsText
    return reader


def _has_too_many_values(value: object) -> bool:
    waiting, count = [value], 0
    while waiting and count <= MAX_YAML_VALUES:
        item = waiting.pop()
        inner = item.values() if isinstance(item, dict) else item if isinstance(item, list) else ()
        waiting += inner
        count += len(inner)
    return count > MAX_YAML_VALUES
