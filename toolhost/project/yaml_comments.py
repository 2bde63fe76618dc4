"""Takes the comments out of YAML, and puts them back beside the same settings after an edit.

ruamel.yaml ties a comment to the value before it, though it is mostly about the one after it. An edit to
that earlier value would then move the comment, or delete it.
"""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

from ruamel.yaml import YAML
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode
from ruamel.yaml.tokens import ScalarToken

# The keys and list entries that lead to a setting.
Place = tuple[object, ...]

_COMMENT = re.compile(r"^[ \t]*$|(?:^[ \t]*|[ \t]+)#.*")


@dataclass(frozen=True)
class Comments:
    places: list[Place]
    above: dict[Place, list[str]]
    beside: dict[Place, str]
    at_end: list[str]

    def added_to(self, bare: str) -> str:
        """The lines above a setting that is gone stay, since they may be a heading for what follows."""
        lines, numbers = bare.removesuffix("\n").split("\n"), _line_numbers(bare)
        above: dict[int, list[str]] = defaultdict(list)
        left: list[str] = []
        closing = _closing_lines(bare)
        for place in self.places:
            if (number := numbers.get(place)) is None:
                left += [line.strip() for line in self.above.get(place, [])]
                continue
            indent = lines[number].removesuffix(lines[number].lstrip())
            above[number] += [line and indent + line for line in left] + self.above.get(place, [])
            lines[closing.get(number, number)] += self.beside.get(place, "")
            left = []
        written = [each for number, line in enumerate(lines) for each in (*above[number], line)]
        return "".join(f"{line}\n" for line in (*written, *left, *self.at_end))


def split_comments(text: str) -> tuple[str, Comments]:
    """The text without its comments and empty lines, and those."""
    numbers = _line_numbers(text)
    outermost = {number: place for place, number in reversed(numbers.items())}
    above: dict[Place, list[str]] = {}
    beside: dict[Place, str] = defaultdict(str)
    bare: list[str] = []
    waiting: list[str] = []
    place: Place = ()
    lines = (each.removesuffix("\n").split("\n") for each in (text, _values_hidden(text)))
    for number, (line, hidden) in enumerate(zip(*lines, strict=True)):
        end = found.start() if (found := _COMMENT.search(hidden)) else len(hidden)
        if not end:
            waiting.append(line)
            continue
        if number in outermost:
            place = outermost[number]
            above[place], waiting = waiting, []
        bare.append(line[:end])
        if place:
            beside[place] += line[end:]
        elif found:
            waiting.append(line[end:].strip())
    # A line end that is added would become part of a block's value.
    ending = "\n" if bare and (waiting or text.endswith("\n")) else ""
    return "\n".join(bare) + ending, Comments(list(numbers), above, beside, waiting)


def _values_hidden(text: str) -> str:
    """The same lines, in which no # or empty line that is part of a value looks like a comment."""
    parts, done = [], 0
    for token in YAML(typ="safe", pure=True).scan(text):
        if isinstance(token, ScalarToken):
            start, end = token.start_mark.index, token.end_mark.index
            if token.style in ("|", ">"):
                start = text.find("\n", start, end) + 1 or end
            value = re.sub(r"(?m)^\n", "x\n", re.sub(r"[^\n]", "x", text[start:end]))
            parts += [text[done:start], value]
            done = end
    return "".join(parts) + text[done:]


def _closing_lines(text: str) -> dict[int, int]:
    """Where each quoted value ends, by the line on which it starts. A comment cannot stand inside one."""
    ends = _line_ends(text)
    return {
        bisect_right(ends, token.start_mark.index): bisect_right(ends, token.end_mark.index)
        for token in YAML(typ="safe", pure=True).scan(text)
        if isinstance(token, ScalarToken) and token.style in ("'", '"')
    }


def _line_ends(text: str) -> list[int]:
    return list(accumulate(len(line) + 1 for line in text.split("\n")))


def _line_numbers(text: str) -> dict[Place, int]:
    ends = _line_ends(text)
    root = YAML(typ="safe", pure=True).compose(text)
    return {place: bisect_right(ends, node.start_mark.index) for place, node in _places(root, (), set())}


def _places(node: Node | None, place: Place, seen: set[int]) -> Iterator[tuple[Place, Node]]:
    # An alias is the node that it refers to, whose lines are elsewhere.
    if id(node) in seen:
        return
    seen.add(id(node))
    if isinstance(node, MappingNode):
        for key, value in node.value:
            yield (inner := (*place, _label(key))), key
            yield from _places(value, inner, seen)
    elif isinstance(node, SequenceNode):
        counts: Counter[str] = Counter()
        for entry in node.value:
            counts[label := _label(entry)] += 1
            yield (inner := (*place, label, counts[label])), entry
            yield from _places(entry, inner, seen)


def _label(node: Node) -> str:
    """An entry is known by its name or alias, so that its comments follow it when others come and go."""
    if isinstance(node, MappingNode):
        node = next((value for key, value in node.value if key.value in ("name", "alias", "tool")), node)
    return str(node.value) if isinstance(node, ScalarNode) else ""
