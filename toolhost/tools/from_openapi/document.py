"""From the bytes of an OpenAPI file to its JSON, and the references within it."""

import json
import re
from typing import Any
from urllib.parse import unquote

import yaml

from toolhost.errors import InvalidError
from toolhost.limits import MB
from toolhost.text import clip

Node = dict[str, Any]

MAX_FILE_BYTES = 30 * MB
MAX_YAML_NESTING = 100
MAX_YAML_VALUES = 2_000_000
MAX_REFERENCES_IN_A_ROW = 20


class BrokenReferenceError(InvalidError):
    pass


class Document:
    def __init__(self, data: bytes) -> None:
        root = _parsed(data)
        if isinstance(root, dict) and "swagger" in root:
            raise InvalidError("The file is Swagger 2. Convert it to OpenAPI 3.0 or 3.1 first.")
        if not isinstance(root, dict) or not re.match(r"3\.[01]\b", str(root.get("openapi"))):
            raise InvalidError("The file is not OpenAPI 3.0 or 3.1: its `openapi` field must say so.")
        self.root: Node = root

    def resolved(self, node: object) -> Node:
        """What a node refers to, with the fields beside its `$ref`. What is no object counts as empty."""
        for _ in range(MAX_REFERENCES_IN_A_ROW):
            if not isinstance(node, dict):
                return {}
            if not isinstance(reference := node.get("$ref"), str):
                return node
            beside = {key: value for key, value in node.items() if key != "$ref"}
            target = self._target(reference)
            node = {**target, **beside} if beside and isinstance(target, dict) else target
        raise BrokenReferenceError("A $ref leads only to itself.")

    def _target(self, reference: str) -> object:
        shown = repr(clip(reference, 100))
        if not reference.startswith("#/"):
            raise BrokenReferenceError(f"The $ref {shown} leads outside the file, and is never fetched.")
        node: Any = self.root
        for step in unquote(reference).split("/")[1:]:
            try:
                node = node[
                    int(step) if isinstance(node, list) else step.replace("~1", "/").replace("~0", "~")
                ]
            except (LookupError, TypeError, ValueError):
                raise BrokenReferenceError(f"The $ref {shown} leads nowhere.") from None
        return node


class _Loader(yaml.CSafeLoader):
    """Leaves plain values as text. By YAML 1.1, `on` would be true, and the postcode 01234 octal."""


_Loader.yaml_implicit_resolvers = {}
_Loader.add_implicit_resolver("tag:yaml.org,2002:bool", re.compile("^(?:[Tt]rue|TRUE|[Ff]alse|FALSE)$"), None)
_Loader.add_implicit_resolver("tag:yaml.org,2002:null", re.compile("^(?:~|[Nn]ull|NULL|)$"), None)
_Loader.add_implicit_resolver("tag:yaml.org,2002:merge", re.compile("^<<$"), None)


def _parsed(data: bytes) -> object:
    if len(data) > MAX_FILE_BYTES:
        raise InvalidError(f"The file is larger than {MAX_FILE_BYTES // MB} MB.")
    if not data.strip():
        raise InvalidError("The file is empty.")
    try:
        return json.loads(data)
    except UnicodeDecodeError as error:
        raise InvalidError(f"The file is not UTF-8 text (byte {error.start}). Save it as UTF-8.") from None
    except RecursionError:
        raise InvalidError("The file is nested too deeply.") from None
    except ValueError as error:
        as_json = error
    try:
        _refuse_outsized(data)
        return yaml.load(data, _Loader)
    except (yaml.YAMLError, ValueError, LookupError, AttributeError) as error:
        # The last three come from a value that does not fit its tag, such as `!!int x`.
        looks_like_json = isinstance(as_json, json.JSONDecodeError) and as_json.doc.lstrip().startswith("{")
        reason = str(as_json) if looks_like_json else _yaml_problem(error)
        raise InvalidError(f"The file is neither JSON nor YAML: {clip(reason, 300)}") from None


def _yaml_problem(error: Exception) -> str:
    if not (isinstance(error, yaml.MarkedYAMLError) and (mark := error.problem_mark)):
        return " ".join(str(error).split())
    problem = str(error.problem).replace("start any token", "start any token, such as a tab or a backtick")
    return f"{problem}: line {mark.line + 1} column {mark.column + 1}"


def _refuse_outsized(data: bytes) -> None:
    """Counts the values as they would be with each alias written out."""
    total = 0
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    for event in yaml.parse(data, _Loader):
        if isinstance(event, yaml.AliasEvent):
            if any(anchor == event.anchor for anchor, _ in opened):
                raise InvalidError("A YAML alias is used inside itself. Use $ref for a recursive schema.")
            total += sizes.get(event.anchor, 1)
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, total_before = opened.pop()
            sizes[anchor] = total - total_before
        else:
            if isinstance(event, yaml.CollectionStartEvent):
                opened.append((event.anchor, total))
            total += 1
        if len(opened) > MAX_YAML_NESTING:
            raise InvalidError("The file is nested too deeply.")
        if total > MAX_YAML_VALUES:
            raise InvalidError(f"With its aliases written out, the file has over {MAX_YAML_VALUES:,} values.")
