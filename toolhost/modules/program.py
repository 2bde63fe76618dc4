"""Links a compiled script with all that it imports, into the scripts that an isolate evaluates."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from toolhost.bindings.catalog import javascript_of
from toolhost.errors import NotFoundError, ScriptSyntaxError

MAX_SCRIPT_CHARACTERS = 100_000
"""Of a tool or a library. What it imports does not count."""
_SLOW_TO_LOAD_BYTES = 30_000
LIBRARY_PREFIX = "lib/"
NODE_PREFIX = "node:"
TYPESCRIPT_SUFFIXES = (".ts", ".mts")
MAY_BE_MODERN = re.compile(r"\b(import|require)\s*\(|\bexports\b|\bawait\b(?! *\w)|(?<!=)>[ \t]*[(`/\r\n]")
"""Without this, what V8 takes as a classic script is one."""
_LINE_BREAK = re.compile("\r\n|[\n\r\u2028\u2029]")
_ENTRY_POINTS = ("invoke", "details", "customContext", "customSystemMessage")
_DECLARED = ",".join(f'{name}:typeof {name}=="function"&&{name}' for name in _ENTRY_POINTS)


class Import(NamedTuple):
    specifier: str
    line: int
    optional: bool = False
    """Made only when its code runs, as `import()` is, so the script may get by without it."""
    names: Sequence[str] = ()
    """The exports that the script uses."""


@dataclass(frozen=True)
class Compiled:
    source: str
    code: str | None = None
    """None for classic JavaScript, which runs as it is."""
    is_module: bool = False
    imports: tuple[Import, ...] = ()
    awaits: bool = False
    """At its top level."""
    exports: Sequence[str] | None = None
    """None where its text does not tell."""

    @classmethod
    def from_stored(cls, source: str, stored: dict[str, Any] | None) -> "Compiled":
        if not stored:
            return cls(source)
        imports = tuple(Import(**each) for each in stored.get("imports", ()))
        return cls(source, **{**stored, "imports": imports})

    def stored(self) -> dict[str, Any] | None:
        if self.code is None:
            return None
        fields = {name: getattr(self, name) for name in ("code", "is_module", "awaits", "exports")}
        return {**fields, "imports": [each._asdict() for each in self.imports]}

    @cached_property
    def alone(self) -> "Program":
        """For a script that imports nothing."""
        return _linked(self, {})

    @property
    def origins(self) -> list[str]:
        return sorted({origin_of(each.specifier) for each in self.imports})


@dataclass(frozen=True)
class Module:
    """A library, or one file of a package, as CommonJS."""

    name: str
    code: str
    imports: tuple[Import, ...]
    origin: str
    """The library (lib/NAME) or the package that it belongs to, or NODE_PREFIX."""
    version: str
    source: str = ""
    """What a library's author wrote."""
    digest: str = ""
    """Of a package's whole bundle."""
    exports: Sequence[str] | None = None
    """Of a library whose text tells."""

    @property
    def is_library(self) -> bool:
        return self.origin.startswith(LIBRARY_PREFIX)

    @property
    def is_package(self) -> bool:
        return not self.is_library and self.origin != NODE_PREFIX


Finder = Callable[[str], Module]
"""Gives the module for a specifier, or raises a NotFoundError that says how to get it."""


class MissingImportError(ScriptSyntaxError):
    def __init__(self, message: str, specifier: str, line: int | None) -> None:
        super().__init__(message, line)
        self.specifier = specifier


@dataclass(frozen=True)
class Program:
    source: str
    script: str
    """The tool's own code, which is evaluated last."""
    before: tuple[bytes, ...] = ()
    """The registry, the packages and the libraries, in UTF-8."""
    modules: Mapping[str, Module] = field(default_factory=dict)
    versions: Mapping[str, str] = field(default_factory=dict)
    """Of each library and package."""
    has_packages: bool = False
    exports: Sequence[str] | None = None
    """The script's own, where its text tells."""
    _mentions: dict[str | frozenset[str], bool] = field(default_factory=dict, compare=False)

    @property
    def size(self) -> int:
        return len(self.script) + sum(map(len, self.before))

    @cached_property
    def is_slow_to_load(self) -> bool:
        """Enough to be worth a worker of its own, which takes 10 ms to start."""
        return self.has_packages or sum(map(len, self.before)) > _SLOW_TO_LOAD_BYTES

    @cached_property
    def authored(self) -> str:
        """The script and its libraries as they were written, for whatever reads a script for a hint."""
        return "\n".join([self.source, *(one.source for one in self.modules.values() if one.is_library)])

    @cached_property
    def may_have_details(self) -> bool:
        """Many packages have the word. Only a default export or `export *` can take the function from one."""
        if self.exports is None or "default" in self.exports:
            return self.mentions("details")
        return "details" in self.source

    def mentions(self, words: str | frozenset[str]) -> bool:
        """This word, or any of these. Remembered, as packages are long and every run asks."""
        if words not in self._mentions:
            texts = (self.script.replace(_DECLARED, ""), *(module.code for module in self.modules.values()))
            wanted = [words] if isinstance(words, str) else words
            self._mentions[words] = any(word in text for text in texts for word in wanted)
        return self._mentions[words]

    def authors_position(self, file: str | None, line: int, column: int | None) -> tuple[int, int | None]:
        """Compiling keeps lines. A column is given where the text before or after it is the author's."""
        module = self.modules.get(file or "")
        texts = (module.source, _definition(module)) if module else (self.source, self.script)
        written, ran = (_LINE_BREAK.split(text) for text in texts)
        if column is None or not 0 < line <= len(written):
            return min(line, len(written)), None
        ours, before, after = written[line - 1], ran[line - 1][: column - 1], ran[line - 1][column - 1 :]
        if ours.startswith(before):
            return line, column
        return line, len(ours) - len(after) + 1 if ours.endswith(after) else None


def origin_of(specifier: str) -> str:
    """The library or the package that a specifier names."""
    parts = specifier.removeprefix("npm:").split("/")
    name = "/".join(parts[: 2 if specifier.startswith(LIBRARY_PREFIX) or parts[0].startswith("@") else 1])
    return name[:1] + name[1:].partition("@")[0]


def link(compiled: Compiled, find: Finder) -> Program:
    return _linked(compiled, resolve(compiled.imports, find))


def _linked(compiled: Compiled, found: Mapping[str, Module]) -> Program:
    if not compiled.is_module:
        return Program(compiled.source, compiled.source if compiled.code is None else compiled.code)
    modules = {module.name: module for module in found.values()}
    names = {specifier: module.name for specifier, module in found.items() if specifier != module.name}
    packages = [_definition(module) for module in modules.values() if not module.is_library]
    registry = f"const $modules={javascript_of('registry')}({json.dumps(names)});"
    before = [f"{registry}{''.join(packages)}\n//# sourceURL=packages"]
    before += [f"{_definition(one)}\n//# sourceURL={one.name}" for one in modules.values() if one.is_library]
    factory = _factory(compiled.code or "", f"return{{{_DECLARED}}}", awaits=compiled.awaits)
    return Program(
        source=compiled.source,
        script=f"$modules.main({factory},{json.dumps(compiled.awaits)});",
        before=tuple(script.encode("utf-8", "replace") for script in before),
        modules=modules,
        versions=dict(
            sorted((module.origin, module.version) for module in modules.values() if module.version)
        ),
        has_packages=any(module.is_package for module in modules.values()),
        exports=compiled.exports,
    )


def resolve(imports: tuple[Import, ...], find: Finder) -> dict[str, Module]:
    """The module of each specifier that these lead to, directly or not."""
    found: dict[str, Module] = {}
    # Each with the library that makes it, if any, and the line of the script that led there.
    waiting: list[tuple[Import, str | None, int]] = [(each, None, each.line) for each in reversed(imports)]
    while waiting:
        wanted, importer, line = waiting.pop()
        try:
            module = found.get(wanted.specifier) or find(wanted.specifier)
        except NotFoundError as error:
            if wanted.optional:
                continue
            message = f"{importer} cannot be loaded. {error}" if importer else str(error)
            raise MissingImportError(message, wanted.specifier, line) from None
        for name in wanted.names:
            if module.exports is not None and name not in module.exports:
                user = importer or "the script"
                raise ScriptSyntaxError(
                    f"{module.name} does not export {name!r}, which {user} imports.", line
                )
        if wanted.specifier not in found:
            found[wanted.specifier] = module
            waiting += [(each, module.origin, line) for each in reversed(module.imports)]
    return found


def _definition(module: Module) -> str:
    return f"$modules.define({json.dumps(module.name)},{_factory(module.code)});"


def _factory(code: str, last: str = "", *, awaits: bool = False) -> str:
    """All on the code's first line, so that lines keep their numbers.

    The code has a function of its own, in which it may declare `module` or `require`. The parentheses
    tell V8 to compile that at once, and so to read it only once.
    """
    return f"(function(module,exports,require){{return({'async' * awaits}()=>{{{code}\n;{last}}})()}})"
