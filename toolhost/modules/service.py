"""`Modules`: compiles a script, finds what it imports, and keeps the linked program for the next run."""

from threading import Lock

from cachetools import LRUCache
from sqlalchemy import select
from sqlalchemy.orm import Session

from toolhost.db.database import Database
from toolhost.db.modules import ModuleStateRow
from toolhost.errors import NotFoundError, ScriptSyntaxError
from toolhost.modules.compiler import Compiler
from toolhost.modules.libraries import Libraries, LibrarySpec, module_of
from toolhost.modules.program import LIBRARY_PREFIX, Compiled, Finder, Module, Program, link, resolve
from toolhost.modules.uses import Users, hold_still, users_of
from toolhost.text import clip

CACHED_BYTES = 64_000_000
_TOKEN = select(ModuleStateRow.__table__.c.token)


class Modules:
    def __init__(self, database: Database, compiler: Compiler) -> None:
        self._database = database
        self.compiler = compiler
        self.libraries = Libraries(database)
        self._lock = Lock()
        self._programs = LRUCache[str, tuple[object, Program]](CACHED_BYTES, lambda entry: entry[1].size)

    def find(self, specifier: str) -> Module:
        if specifier.startswith(LIBRARY_PREFIX):
            return self.libraries.module(specifier.removeprefix(LIBRARY_PREFIX))
        raise NotFoundError(
            f"There is no module {clip(specifier, 100)!r}. A library is imported as {LIBRARY_PREFIX}NAME."
        )

    def program(self, compiled: Compiled) -> Program:
        """With the libraries and packages of this moment, whichever node saved them."""
        token = tuple(self._database.first_row(_TOKEN, {}) or ())
        with self._lock:
            cached = self._programs.get(compiled.source)
        if cached and cached[0] == token:
            return cached[1]
        program = link(compiled, self.find)
        if program.size < CACHED_BYTES:
            with self._lock:
                self._programs[compiled.source] = token, program
        return program

    def check(self, script: str) -> Compiled:
        """Raises a ScriptSyntaxError unless a tool with this script can be saved. Runs none of it."""
        compiled = self.compiler.compile(script)
        resolve(compiled.imports, self.find)
        return compiled

    def check_library(self, spec: LibrarySpec) -> tuple[Compiled, Finder]:
        """Likewise for a library. The finder has it in place of the stored one."""
        compiled = self.compiler.compile(spec.script, as_module=True)
        if compiled.awaits:
            raise ScriptSyntaxError("A library cannot use await outside a function.")
        draft = module_of(spec, compiled, "draft")

        def find(specifier: str) -> Module:
            return draft if specifier == draft.name else self.find(specifier)

        if draft.name in (found := resolve(compiled.imports, find)):
            importers = (
                one.name for one in found.values() for each in one.imports if each.specifier == draft.name
            )
            raise ScriptSyntaxError(f"{draft.name} would import itself, through {min(importers)}.")
        return compiled, find

    def hold_imports(self, session: Session, compiled: Compiled) -> None:
        """In the transaction that saves a script: what it imports exists, and cannot go meanwhile."""
        hold_still(session)
        resolve(compiled.imports, self.find)

    def users(self, origin: str) -> Users:
        with self._database.read() as session:
            return users_of(session, origin)
