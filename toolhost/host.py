"""`Toolhost`: built once, it wires everything below it and is what every front door calls."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from os import PathLike
from typing import TYPE_CHECKING, Any, Self

from sqlalchemy.orm import Session

from toolhost.bindings.catalog import prelude
from toolhost.bindings.scope import Grant
from toolhost.context import Context
from toolhost.db.database import Database
from toolhost.db.schema import migrate
from toolhost.errors import DeniedError, UnavailableError
from toolhost.lazy import built_once
from toolhost.sandbox.pool import Pool
from toolhost.sandbox.sandbox import Sandbox
from toolhost.services.container import Services
from toolhost.settings import Settings
from toolhost.tools.run import Run, RunOptions, Source
from toolhost.tools.run_log import RunLog
from toolhost.tools.runner import Runner
from toolhost.tools.spec import Tool
from toolhost.tools.store import ToolStore
from toolhost.validation import invalid_input

if TYPE_CHECKING:
    from toolhost.personas.personas import Personas
    from toolhost.tools.exchange.report import ImportReport

ContextLike = Context | Mapping[str, object] | None


class Toolhost:
    """One data folder or database, and the sandbox that runs its tools. Threads can share it."""

    def __init__(self, home: str | PathLike[str] | None = None, **settings: object) -> None:
        """Keywords override the TOOLHOST_* environment variables of the same names."""
        self.settings = Settings.load(home=home, **settings)
        try:
            self.settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise UnavailableError(f"The data folder cannot be made: {error}") from None

        with ExitStack() as opened:
            database = Database(self.settings)
            opened.callback(database.close)
            migrate(database)
            self.services = Services(self.settings, database)
            opened.callback(self.services.close)
            self.pool = Pool(
                prelude(),
                self.settings.max_workers,
                self.settings.busy_seconds,
                self.settings.worker_idle_seconds,
            )
            opened.callback(self.pool.close)
            self._opened = opened.pop_all()

        self.sandbox = Sandbox(self.pool)
        self.runs = RunLog(database)
        self.runner = Runner(self.services, self.sandbox, self.runs, lambda: self.personas.agents)
        self.tools = ToolStore(database, self.runner.check_syntax, _personas_using)

    @built_once
    def personas(self) -> Personas:
        from toolhost.personas.personas import Personas

        return Personas(self.services, self.tools, self.runner, self.runs)

    def run(
        self,
        tool: str | Tool,
        params: object = None,
        *,
        context: ContextLike = None,
        source: Source = "python",
    ) -> Run:
        """Runs a tool, given by its tool_name. What the arguments or the script do wrong is in the Run."""
        if isinstance(tool, str):
            tool = self.tools.get(tool)
        if not tool.enabled:
            raise DeniedError(f"The tool {tool.spec.tool_name} is disabled.")
        options = RunOptions(source) if context is None else RunOptions(source, context=as_context(context))
        return self.runner.run(tool, params, options)

    def import_file(
        self, path: str | PathLike[str], *, force: bool = False, grants: Iterable[Grant] = ()
    ) -> ImportReport:
        """Imports a Discourse export of a tool or a persona. The report says what is left to do."""
        return self.import_files([path], force=force, grants=grants)

    def import_files(
        self,
        paths: Iterable[str | PathLike[str]],
        *,
        force: bool = False,
        grants: Iterable[Grant] = (),
        preview: bool = False,
        author: str = "python",
    ) -> ImportReport:
        """All or nothing."""
        from toolhost.tools.exchange.files import read_export
        from toolhost.tools.exchange.importer import Importer, ImportOptions

        files = [read_export(path) for path in paths]
        return Importer(self.services.database, self.tools).run(
            files, ImportOptions(author, force, tuple(grants), preview)
        )

    def export(self, name: str) -> dict[str, Any]:
        from toolhost.tools.exchange.writing import export_tool

        return export_tool(self.tools.get(name).spec)

    def close(self) -> None:
        self._opened.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()


def as_context(context: ContextLike) -> Context:
    with invalid_input("context"):
        return Context.model_validate(context or {})


def _personas_using(session: Session, tool_id: int) -> list[str]:
    from toolhost.db.personas import attached_to

    return attached_to(session, tool_id)
