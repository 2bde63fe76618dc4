"""Finds the module for a specifier that names a package or a module of Node's, and tells if it loads."""

import json
import re
from collections.abc import Callable
from threading import Lock

from cachetools import LRUCache

from toolhost.errors import NotFoundError, ScriptSyntaxError
from toolhost.modules.packages.bundle import Code, is_node_module, node_module
from toolhost.modules.packages.names import SPECIFIER, satisfies
from toolhost.modules.program import LIBRARY_PREFIX, Compiled, Finder, Import, Module, Program, link, resolve
from toolhost.sandbox.invocation import Failure
from toolhost.text import clip

Loader = Callable[[Program], Failure | None]
"""Evaluates a program in the sandbox. That needs host calls, so `Toolhost` fills this in from above."""

_MISSING = re.compile(r'Cannot find module "(?P<name>[^"]+)"')


def find_in_packages(specifier: str, code_of: Callable[[str], Code]) -> Module:
    """`code_of` takes a package's name, and raises a NotFoundError for one that it lacks."""
    if is_node_module(specifier):
        return node_module(specifier)
    found = SPECIFIER.fullmatch(specifier)
    if not found:
        raise NotFoundError(
            f"There is no module {clip(specifier, 100)!r}. "
            f"A package is imported by its name, and a library as {LIBRARY_PREFIX}NAME."
        )
    code = code_of(found["name"])
    if found["range"] != "latest" and not satisfies(code.version, found["range"]):
        raise NotFoundError(
            f"{clip(specifier, 100)} asks for another version than the site's {code.version}."
        )
    return code.module(found["name"] + (found["subpath"] or ""))


class LoadCheck:
    """What a package needs shows only when it runs: most mention `fs` somewhere, and few depend on it."""

    def __init__(self, load: Loader) -> None:
        self._load = load
        self._lock = Lock()
        self._passed = LRUCache[tuple[str, frozenset[str]], bool](10_000)

    def refuse_unloadable(self, imports: tuple[Import, ...], find: Finder) -> None:
        found = resolve(imports, find)
        for each in imports:
            is_due = not each.optional and found[each.specifier].is_package
            if is_due and (problem := self.problem(each.specifier, find)):
                raise ScriptSyntaxError(problem, each.line)

    def problem(self, specifier: str, find: Finder) -> str:
        """Empty if it loads."""
        module, code = find(specifier), f"require({json.dumps(specifier)})"
        program = link(Compiled(code, code, is_module=True, imports=(Import(specifier, 1),)), find)
        key = module.name, frozenset(each.digest for each in program.modules.values())
        with self._lock:
            if self._passed.get(key):
                return ""
        if failure := self._load(program):
            name = specifier.removeprefix("npm:")
            return f"{name} (version {module.version}) cannot run in a tool. {_reason(failure.message)}"
        with self._lock:
            self._passed[key] = True
        return ""


def _reason(message: str) -> str:
    if missing := _MISSING.match(message):
        if is_node_module(missing["name"]):
            return f"It needs {missing['name']}, which the sandbox does not have."
        return f"It needs {clip(missing['name'], 200)}, which it does not bring along."
    return clip(message if message.startswith("It ") else f"Loading it fails: {message}", 500)
