"""Writes YAML, and changes a file that a person wrote without losing their comments."""

import io
import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.scalarstring import DoubleQuotedScalarString, LiteralScalarString
from ruamel.yaml.util import load_yaml_guess_indent

from toolhost.errors import InvalidError
from toolhost.project.files import parse_yaml, read_text, write_text
from toolhost.project.yaml_comments import split_comments


def write_yaml(
    path: Path,
    new: Mapping[str, Any],
    old: Mapping[str, Any] | None,
    is_right: Callable[[dict[str, Any]], bool],
    heading: str = "",
) -> None:
    """Changes only what differs from `old`, which is the file's meaning now, so comments and layout stay.

    `is_right` judges the result, since a hand-written file can say one thing in many ways.
    """
    if old is None or not path.exists():
        write_text(path, heading + _dumped(_writer(), _styled(new)))
        return
    text = read_text(path)
    bare, comments = split_comments(text)
    for depth in (100, 1):
        writer = _writer(bare)
        document = writer.load(bare)
        if document is None:
            write_text(path, f"{text.rstrip()}\n".lstrip() + _dumped(writer, _styled(new)))
            return
        with suppress(InvalidError, YAMLError):
            edited = comments.added_to(_dumped(writer, _updated(document, old, new, depth)))
            if is_right(parse_yaml(edited) or {}):
                write_text(path, edited)
                return
    own_lines = "".join(f"{line.strip()}\n" for line in text.split("\n") if line.lstrip().startswith("#"))
    write_text(path, own_lines + _dumped(_writer(), _styled(new)))


def _writer(like: str = "") -> YAML:
    writer = YAML()
    writer.preserve_quotes, writer.width = True, 1_000_000
    _, indent, offset = load_yaml_guess_indent(like)
    if offset is None or not indent:
        writer.indent(mapping=indent or 2, sequence=(indent or 2) + 2, offset=indent or 2)
    else:
        writer.indent(mapping=max(offset, 2), sequence=indent, offset=offset)
    return writer


def _dumped(writer: YAML, document: object) -> str:
    writer.dump(document, text := io.StringIO())
    return text.getvalue()


def _styled(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {_styled(key): _styled(member) for key, member in value.items()}
    if isinstance(value, list):
        return [_styled(member) for member in value]
    if not isinstance(value, str) or value.isprintable():
        return value
    lines = value.removesuffix("\n").split("\n")
    is_prose = lines[0][:1].strip() and lines[-1] and all(each == each.rstrip() for each in lines)
    is_block = is_prose and all(map(str.isprintable, lines))
    return LiteralScalarString(value) if is_block else DoubleQuotedScalarString(value)


def _updated(node: Any, old: Any, new: Any, depth: int) -> Any:
    """`node` is what the file says, where it means `old`."""
    if json.dumps(old, sort_keys=True) == json.dumps(new, sort_keys=True):
        return node
    if depth and all(isinstance(each, Mapping) for each in (node, old, new)):
        for key in old.keys() - new.keys():
            node.pop(key, None)
        for key, value in new.items():
            if key in node:
                node[key] = _updated(node[key], old.get(key), value, depth - 1)
            elif key not in old or old[key] != value:
                node[_styled(key)] = _styled(value)
        return node
    if depth and all(isinstance(each, list) for each in (node, old, new)) and len(node) == len(old):
        return _updated_list(node, old, new, depth)
    return _styled(new)


def _updated_list(node: Any, old: list[Any], new: list[Any], depth: int) -> Any:
    """Entries are matched by name, so that a comment stays with its parameter."""
    if not all(isinstance(each, Mapping) for each in node):
        # A list that is kept sorted may be in another order in the file.
        old = list(node) if sorted(map(str, node)) == sorted(map(str, old)) else old
    old_names, new_names = ([_name_of(each) for each in entries] for entries in (old, new))
    entries = list(zip(old_names, old, strict=True))
    for position in reversed(range(len(old))):
        if old_names[position] not in new_names:
            del node[position], entries[position]
    for position, (name, value) in enumerate(zip(new_names, new, strict=True)):
        found = next((at for at in range(position, len(entries)) if entries[at][0] == name), None)
        if found is None:
            node.insert(position, _styled(value))
            entries.insert(position, (name, value))
            continue
        if found != position:
            node.insert(position, node.pop(found))
            entries.insert(position, entries.pop(found))
        node[position] = _updated(node[position], entries[position][1], value, depth - 1)
    del node[len(new) :]
    return node


def _name_of(entry: object) -> object:
    return entry.get("name", entry) if isinstance(entry, Mapping) else entry
