"""`Modules`: compiles a script, finds what it imports, and keeps the linked program for the next run."""

from collections.abc import Mapping
from functools import cache
from threading import Lock

from cachetools import LRUCache
from sqlalchemy import select
from sqlalchemy.orm import Session

from toolhost.db.database import Database
from toolhost.db.modules import ModuleStateRow
from toolhost.errors import InvalidError, ScriptSyntaxError
from toolhost.modules.compiler import Compiler
from toolhost.modules.libraries import Libraries, LibrarySpec, module_of
from toolhost.modules.packages.bundle import Bundle
from toolhost.modules.packages.finding import LoadCheck, Loader, find_in_packages
from toolhost.modules.packages.store import Package, Packages
from toolhost.modules.program import LIBRARY_PREFIX, Compiled, Finder, Module, Program, link, resolve
from toolhost.modules.uses import Users, hold_still, users_of, users_of_each

CACHED_BYTES = 64_000_000
_SUBPATHS_TRIED = 10
_TOKEN = select(ModuleStateRow.__table__.c.token)


class UsedPackage(Package):
    used_by: Users


class Modules:
    def __init__(self, database: Database, compiler: Compiler, load: Loader) -> None:
        self._database = database
        self.compiler = compiler
        self.packages = Packages(database)
        self.libraries = Libraries(database, self.packages)
        self._load_check = LoadCheck(load)
        self._lock = Lock()
        self._programs = LRUCache[str, tuple[object, Program]](CACHED_BYTES, lambda entry: entry[1].size)

    def finder(self, drafts: Mapping[str, Bundle] | None = None) -> Finder:
        """For one piece of work, as it looks up each package once. `drafts` stand in for stored packages."""
        bundles = drafts or {}
        code_of = cache(lambda name: bundles[name].code if name in bundles else self.packages.code(name))

        def find(specifier: str) -> Module:
            if specifier.startswith(LIBRARY_PREFIX):
                return self.libraries.module(specifier.removeprefix(LIBRARY_PREFIX))
            return find_in_packages(specifier, code_of)

        return find

    def program(self, compiled: Compiled) -> Program:
        """With the libraries and packages of this moment, whichever node saved them."""
        token = tuple(self._database.first_row(_TOKEN, {}) or ())
        with self._lock:
            cached = self._programs.get(compiled.source)
        if cached and cached[0] == token:
            return cached[1]
        program = link(compiled, self.finder())
        if program.size < CACHED_BYTES:
            with self._lock:
                self._programs[compiled.source] = token, program
        return program

    def check(self, script: str, find: Finder | None = None) -> Compiled:
        """Raises a ScriptSyntaxError unless a tool with this script can be saved. Runs none of it."""
        compiled = self.compiler.compile(script)
        self._load_check.refuse_unloadable(compiled.imports, find or self.finder())
        return compiled

    def check_package(self, name: str, drafts: Mapping[str, Bundle]) -> None:
        """Refuses it unless it loads. One with no main module needs only a subpath that does."""
        entries, find = drafts[name].code.entries, self.finder(drafts)
        scripts = [each for each in entries if not each.endswith(("/package", "/package.json"))]
        problems = []
        for specifier in [name] if name in entries else scripts[:_SUBPATHS_TRIED]:
            problems.append(self._load_check.problem(f"npm:{specifier}", find))
            if not problems[-1]:
                return
        raise InvalidError(next(iter(problems), f"{name} has no JavaScript to import."))

    def check_library(self, spec: LibrarySpec, others: Finder | None = None) -> tuple[Compiled, Finder]:
        """Likewise for a library. The finder has it in place of the stored one."""
        compiled = self.compiler.compile(spec.script, as_module=True)
        if compiled.awaits:
            raise ScriptSyntaxError("A library cannot use await outside a function.")
        draft, find_stored = module_of(spec, compiled, "draft"), others or self.finder()

        def find(specifier: str) -> Module:
            return draft if specifier == draft.name else find_stored(specifier)

        if draft.name in (found := resolve(compiled.imports, find)):
            importers = (
                one.name for one in found.values() for each in one.imports if each.specifier == draft.name
            )
            raise ScriptSyntaxError(f"{draft.name} would import itself, through {min(importers)}.")
        self._load_check.refuse_unloadable(compiled.imports, find)
        return compiled, find

    def hold_imports(self, session: Session, compiled: Compiled) -> None:
        """In the transaction that saves a script: what it imports exists, and cannot go meanwhile."""
        hold_still(session)
        resolve(compiled.imports, self.finder())
        self.packages.keep_starters(session, compiled.origins)

    def users(self, origin: str) -> Users:
        with self._database.read() as session:
            return users_of(session, origin)

    def used_packages(self) -> list[UsedPackage]:
        """All packages, by name."""
        packages = self.packages.all()
        with self._database.read() as session:
            users = users_of_each(session, packages)
        return [UsedPackage(**dict(package), used_by=users[name]) for name, package in packages.items()]
