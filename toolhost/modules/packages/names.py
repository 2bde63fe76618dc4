"""Reads NAME[@RANGE], and lets nothing through that npm would take for a file, a repository or an address."""

import re
from typing import NamedTuple

import nodesemver

from toolhost.errors import InvalidError
from toolhost.modules.packages.bundle import is_node_module, provided_node_modules
from toolhost.modules.program import LIBRARY_PREFIX, NODE_PREFIX
from toolhost.text import clip

MAX_LENGTH = 300
NAME = r"(?:@[\w~-][\w.~-]*/)?[A-Za-z0-9~][\w.~-]*"
SPECIFIER = re.compile(rf"(?:npm:)?(?P<name>{NAME})(?:@(?P<range>[^/]*))?(?P<subpath>/.*)?", re.ASCII)
_ALIAS = re.compile(rf"^npm:{NAME}(@|$)", re.ASCII)
_TAG = re.compile(r"[A-Za-z][\w.-]*", re.ASCII)
_ARCHIVE = re.compile(r"\.(tgz|tar|tar\.gz)$", re.IGNORECASE)


class Wanted(NamedTuple):
    name: str
    range: str = ""
    """Or a tag, such as `latest`."""

    @classmethod
    def read(cls, text: str) -> "Wanted":
        text, shown = text.strip(), repr(clip(text, 100))
        found = SPECIFIER.fullmatch(text) if len(text) <= MAX_LENGTH else None
        if is_node_module(text):
            name = text.removeprefix(NODE_PREFIX)
            state = (
                "Import it; it needs no adding" if name in provided_node_modules() else "A tool cannot use it"
            )
            raise InvalidError(f"{shown} is a module of Node's. {state}.")
        if not found or not is_from_registry(found["range"] or "") or _ALIAS.match(found["range"] or ""):
            raise InvalidError(
                f"{shown} is not NAME or NAME@RANGE, such as luxon@^3. "
                "A package comes from a registry, and not from a file, a repository or an address."
            )
        if f"{found['name']}/" == LIBRARY_PREFIX:
            raise InvalidError(f"{shown} cannot be a package, as {LIBRARY_PREFIX}NAME is a library.")
        if found["subpath"]:
            raise InvalidError(f"{shown} is a path. Add {found['name']}, which brings all its subpaths.")
        return cls(found["name"], found["range"] or "")


def is_range(text: str) -> bool:
    return len(text) <= MAX_LENGTH and text.isascii() and nodesemver.valid_range(text, False) is not None


def satisfies(version: str, wanted: str) -> bool:
    return not wanted or (is_range(wanted) and bool(nodesemver.satisfies(version, wanted)))


def is_from_registry(source: str) -> bool:
    """`source` is what a package.json gives for a dependency."""
    source = _ALIAS.sub("", source)
    return not _ARCHIVE.search(source) and (bool(_TAG.fullmatch(source)) or is_range(source))


def types_package(name: str) -> str:
    """DefinitelyTyped's name for the typings of a package."""
    return "@types/" + name.removeprefix("@").replace("/", "__")
