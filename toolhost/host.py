"""`Toolhost`: built once, it wires everything below it and is what every interface calls."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from functools import cache
from os import PathLike
from typing import TYPE_CHECKING, Any, Self

from pydantic import BaseModel
from sqlalchemy.orm import Session

from toolhost.accounts.caller import PYTHON, Caller
from toolhost.accounts.scopes import Grant
from toolhost.bindings.catalog import prelude
from toolhost.context import Context
from toolhost.db.database import Database
from toolhost.db.schema import migrate
from toolhost.errors import DeniedError, NotFoundError
from toolhost.lazy import built_once
from toolhost.sandbox.forkservers import ForkServers
from toolhost.sandbox.pool import Pool
from toolhost.sandbox.sandbox import Sandbox
from toolhost.services import Services
from toolhost.settings import Settings
from toolhost.tools.run import Run, RunOptions, Source
from toolhost.tools.run_log import RunLog
from toolhost.tools.runner import Runner
from toolhost.tools.spec import Tool
from toolhost.tools.store import ToolStore
from toolhost.validation import invalid_input

if TYPE_CHECKING:
    from toolhost.automations.automations import Automations
    from toolhost.bindings.scope import Agents
    from toolhost.models.sdk_shapes import Sdk
    from toolhost.modules.program import Program
    from toolhost.modules.service import Modules
    from toolhost.personas.chats import AsyncEvents, Events, Personas
    from toolhost.personas.events import Reply
    from toolhost.personas.options import ChatOptions, Tools
    from toolhost.personas.spec import Persona
    from toolhost.personas.testing.store import CaseStore
    from toolhost.sandbox.invocation import Failure
    from toolhost.tools.import_export.files import ExportFile
    from toolhost.tools.import_export.importer import ImportOptions
    from toolhost.tools.import_export.kept_todo import TodoList
    from toolhost.tools.import_export.report import ImportReport
    from toolhost.tools.replay import Replays
    from toolhost.tools.run_history import RunHistory
    from toolhost.tools.saved_tests import SavedTests
    from toolhost.tools.statistics.service import RunStatistics
    from toolhost.uploads.given import GivenFile

ContextLike = Context | Mapping[str, object] | None


class Toolhost:
    """One data folder or database, and the sandbox that runs its tools. Threads can share it."""

    def __init__(
        self,
        home: str | PathLike[str] | None = None,
        *,
        fork_servers: ForkServers | None = None,
        **settings: object,
    ) -> None:
        """Keywords override the TOOLHOST_* environment variables of the same names.

        `fork_servers` were started earlier or are shared with other hosts. Whoever made them closes them.
        """
        self.settings = Settings.load(home=home, **settings)
        self.settings.make_home()

        with ExitStack() as opened:
            database = Database(self.settings)
            opened.callback(database.close)
            migrate(database)
            self.services = Services(self.settings, database)
            opened.callback(self.services.close)
            self.pool = Pool(
                fork_servers or opened.enter_context(closing(ForkServers())),
                prelude(),
                warm_heap_mb=self.settings.limits.heap_mb,
                max_workers=self.settings.max_workers,
                busy_seconds=self.settings.busy_seconds,
                idle_seconds=self.settings.worker_idle_seconds,
            )
            opened.callback(self.pool.close)
            opened.callback(self.services.stop_jobs)
            self._opened = opened.pop_all()

        self.sandbox = Sandbox(self.pool)
        self.runs = RunLog(database)
        self.tools = ToolStore(database, lambda: self.modules, _users_of_tool, self._reindex)
        self.runner = Runner(
            self.services, self.sandbox, self.runs, self.tools, self._agents, lambda: self.modules
        )

    @built_once
    def modules(self) -> Modules:
        from toolhost.modules.compiler import Compiler
        from toolhost.modules.service import Modules

        compiler = Compiler(self.sandbox, self.settings.limits.heap_mb)
        return Modules(self.services.database, compiler, self._failure_of_loading)

    def _failure_of_loading(self, program: Program) -> Failure | None:
        from toolhost.tools.loading import failure_of_loading

        return failure_of_loading(self.runner, program)

    @built_once
    def personas(self) -> Personas:
        from toolhost.personas.chats import Personas

        personas = Personas(self.services, self.tools, self.runner, self.runs)
        self._opened.callback(personas.stop_all)
        return personas

    @built_once
    def cases(self) -> CaseStore:
        from toolhost.personas.testing.store import CaseStore

        return CaseStore(self.services.database)

    @built_once
    def automations(self) -> Automations:
        from toolhost.automations.automations import Automations

        return Automations(self.services, self.tools, self.runner, self.personas)

    @built_once
    def replays(self) -> Replays:
        from toolhost.tools.replay import Replays

        return Replays(self.runner)

    @built_once
    def tests(self) -> SavedTests:
        from toolhost.tools.saved_tests import SavedTests

        return SavedTests(self.services.database, self.replays)

    @built_once
    def history(self) -> RunHistory:
        from toolhost.tools.run_history import RunHistory

        return RunHistory(self.services.database)

    @built_once
    def statistics(self) -> RunStatistics:
        from toolhost.tools.statistics.service import RunStatistics

        return RunStatistics(self.services.database, self.settings)

    @built_once
    def todo(self) -> TodoList:
        from toolhost.tools.import_export.kept_todo import TodoList

        return TodoList(self.services.database, self.tools)

    def run(
        self,
        tool: str | Tool,
        params: object = None,
        *,
        files: Iterable[GivenFile] = (),
        context: ContextLike = None,
        source: Source = "python",
        test: bool = False,
    ) -> Run:
        """Runs a tool, given by its tool_name. What the arguments or the script do wrong is in the Run.

        With `test`, the clock is recorded too, so that the run can be kept as a test.
        """
        if isinstance(tool, str):
            tool = self.tools.get(tool)
        if not tool.enabled:
            raise DeniedError(f"The tool {tool.spec.tool_name} is disabled.")
        options = _plain_options(source)
        if context is not None or test:
            options = replace(options, context=as_context(context), test=test)
        return self.runner.run(tool, params, self.with_files(options, files) if files else options)

    def with_files(self, options: RunOptions, files: Iterable[GivenFile]) -> RunOptions:
        """For a run outside a conversation, which finds them in `context.attachments`. Nothing is stored."""
        from toolhost.uploads.attachments import unstored
        from toolhost.uploads.given import checked_files

        checked = checked_files(files, self.settings.limits.upload_bytes)
        return replace(
            options, turn=replace(options.turn, files=unstored(checked, options.caller, options.context))
        )

    def import_file(
        self,
        path: str | PathLike[str],
        *,
        force: bool = False,
        grants: Iterable[Grant] = (),
        allow_failures: bool = False,
    ) -> ImportReport:
        """Imports a Discourse export of a tool or a persona. The report says what is left to do."""
        return self.import_files([path], force=force, grants=grants, allow_failures=allow_failures)

    def import_files(
        self,
        paths: Iterable[str | PathLike[str]],
        *,
        force: bool = False,
        grants: Iterable[Grant] = (),
        preview: bool = False,
        allow_failures: bool = False,
        author: str = "python",
    ) -> ImportReport:
        """All or nothing."""
        from toolhost.tools.import_export.files import read_export
        from toolhost.tools.import_export.importer import ImportOptions

        options = ImportOptions(author, force, tuple(grants), preview, allow_failures)
        return self.import_exports([read_export(path) for path in paths], options)

    def import_exports(self, files: Sequence[ExportFile], options: ImportOptions) -> ImportReport:
        from toolhost.tools.import_export.replaying import import_if_tests_pass

        importer = self.personas.import_export
        return import_if_tests_pass(lambda each: importer.import_files(files, each), options, self.tests)

    def export(self, name: str) -> dict[str, Any]:
        """The tool with this tool_name, or else the persona with this name, in Discourse's format."""
        from toolhost.tools.import_export.classic import export_tool

        with suppress(NotFoundError):
            return export_tool(self.tools.get(name), self.modules)
        if self.personas.store.find(name) is None:
            raise NotFoundError(f"No tool or persona is named {name!r}.")
        return self.personas.import_export.export(name)

    def chat(
        self,
        persona: str | Persona,
        message: str,
        *,
        files: Iterable[GivenFile] = (),
        tools: Tools = (),
        conversation: str | None = None,
        context: ContextLike = None,
        response_format: type | None = None,
    ) -> Reply:
        """One turn with a persona. Pass an earlier reply's `conversation` to go on from it.

        Each of `files` is a path, or a pair of a name and bytes.
        With a Pydantic model or a dataclass as `response_format`, `reply.parsed` is an instance of it.
        """
        options = _chat_options(files, tools, conversation, context, response_format)
        return self.personas.chat(persona, message, options)

    def stream(
        self,
        persona: str | Persona,
        message: str,
        *,
        files: Iterable[GivenFile] = (),
        tools: Tools = (),
        conversation: str | None = None,
        context: ContextLike = None,
        response_format: type | None = None,
    ) -> Events:
        """As `chat`, event by event."""
        options = _chat_options(files, tools, conversation, context, response_format)
        return self.personas.stream(persona, message, options)

    async def arun(
        self,
        tool: str | Tool,
        params: object = None,
        *,
        files: Iterable[GivenFile] = (),
        context: ContextLike = None,
        source: Source = "python",
    ) -> Run:
        """As `run`. If the task is cancelled, the run is stopped."""
        from toolhost.tools.python.awaiting import call_in_thread

        return await call_in_thread(
            lambda: self.run(tool, params, files=files, context=context, source=source)
        )

    async def achat(
        self,
        persona: str | Persona,
        message: str,
        *,
        files: Iterable[GivenFile] = (),
        tools: Tools = (),
        conversation: str | None = None,
        context: ContextLike = None,
        response_format: type | None = None,
    ) -> Reply:
        """As `chat`. Async tools run on the caller's loop, and cancelling the task stops the turn."""
        from toolhost.tools.python.awaiting import call_in_thread

        options = _chat_options(files, tools, conversation, context, response_format)
        return await call_in_thread(lambda: self.personas.chat(persona, message, options))

    def astream(
        self,
        persona: str | Persona,
        message: str,
        *,
        files: Iterable[GivenFile] = (),
        tools: Tools = (),
        conversation: str | None = None,
        context: ContextLike = None,
        response_format: type | None = None,
    ) -> AsyncEvents:
        """As `achat`, event by event."""
        from toolhost.tools.python.awaiting import iterate_in_thread

        options = _chat_options(files, tools, conversation, context, response_format)
        return iterate_in_thread(lambda: self.personas.stream(persona, message, options))

    def tool_specs(self, tools: Tools | None = None, provider: Sdk = "openai") -> list[dict[str, Any]]:
        """Tools as a provider's API takes them, for a loop of your own. By default, all enabled ones."""
        return self.personas.manual_loop.specs(tools, provider)

    def execute_tool_call(
        self, call: Mapping[str, Any] | BaseModel, tools: Tools | None = None, *, context: ContextLike = None
    ) -> dict[str, Any]:
        """Runs a model's tool call, and returns the message that answers it."""
        return self.personas.manual_loop.execute(call, tools, as_context(context))

    def _agents(self) -> Agents:
        from toolhost.personas.agents import ScriptAgents

        return ScriptAgents(self.personas)

    def _reindex(self, session: Session, tool_id: int) -> None:
        self.services.index.refresh_in(session, tool_id)

    def close(self) -> None:
        self._opened.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()


def as_context(context: ContextLike) -> Context:
    with invalid_input("context"):
        return Context.model_validate(context or {})


@cache
def _plain_options(source: Source) -> RunOptions:
    return RunOptions(source, caller=Caller.local(source))


def _chat_options(
    files: Iterable[GivenFile],
    tools: Tools,
    conversation: str | None,
    context: ContextLike,
    response_format: type | None,
) -> ChatOptions:
    from toolhost.personas.options import ChatOptions

    return ChatOptions(
        context=as_context(context),
        conversation=conversation,
        files=files,
        tools=tools,
        response_format=response_format,
        caller=PYTHON,
    )


def _users_of_tool(session: Session, tool_id: int) -> list[str]:
    from toolhost.db.automations import automations_using
    from toolhost.db.personas import attached_to

    automations = [f"the automation {name}" for name in automations_using(session, tool_id)]
    return [*attached_to(session, tool_id), *automations]
