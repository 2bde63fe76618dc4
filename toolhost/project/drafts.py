"""Checks, replays and runs a folder's code on a site that does not hold it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache

from toolhost.accounts.caller import Caller
from toolhost.errors import InvalidError, NotFoundError, ScriptSyntaxError
from toolhost.host import Toolhost, as_context
from toolhost.modules.libraries import module_of
from toolhost.modules.program import Module
from toolhost.project.inventory import portable_test
from toolhost.project.items import AnyItem, LibraryItem, ToolItem, ToolTestItem, readable
from toolhost.project.messages import Checked, Drafts, Trial, Tried
from toolhost.tools.nested import Draft
from toolhost.tools.replay.replays import recording_of
from toolhost.tools.run import RunOptions
from toolhost.tools.saved_tests import free_name, refuse_unrepeatable
from toolhost.tools.spec import Tool
from toolhost.validation import invalid_input


class Bench:
    def __init__(self, host: Toolhost, drafts: Drafts) -> None:
        self._host = host
        self._libraries = {item.key: item for item in drafts.libraries}
        self.bundles = {sent.about.name: sent.opened() for sent in drafts.bundles}
        self._find_stored = host.modules.finder(self.bundles)
        self.find: Callable[[str], Module] = cache(self._find)

    def problems(self, items: Iterable[LibraryItem | ToolItem]) -> Iterator[Checked]:
        """Those that could not be saved."""
        modules, items = self._host.modules, list(items)
        compile_ahead(self._host, items)
        for item in items:
            try:
                if isinstance(item, LibraryItem):
                    modules.check_library(item.spec, self.find)
                else:
                    modules.check(item.spec.script, self.find)
                _check_suffix(self._host, item)
            except ScriptSyntaxError as error:
                yield Checked(key=item.key, problem=error.reason, line=error.line)

    def tool(self, item: ToolItem, tool_id: int | None = None) -> Tool:
        return Tool(item.spec, tool_id, find_module=self.find)

    def draft(
        self, item: ToolItem, secrets: dict[str, str], connections: dict[str, str], *, is_bare: bool = False
    ) -> Draft:
        """With the storage, documents and bindings of the stored tool of that name, if there is one."""
        host, services, spec = self._host, self._host.services, item.spec
        _check_suffix(host, item)
        try:
            tool_id = None if is_bare else host.tools.get(spec.tool_name).id
        except NotFoundError:
            tool_id = None
        secrets = _bindings(
            "secret",
            spec.secret_aliases,
            secrets,
            host.tools.bindings(tool_id or 0),
            lambda name: not is_bare and services.vault.find(name),
        )
        connections = _bindings(
            "connection",
            spec.connections,
            connections,
            services.connection_store.bindings(tool_id or 0),
            lambda name: not is_bare and services.connection_store.find(name),
        )
        return Draft(replace(self.tool(item, tool_id), enabled=item.enabled), secrets, connections)

    def replay(self, tool: ToolItem, item: ToolTestItem) -> Checked:
        """Of a tool that has no problem."""
        expected = item.test.as_run(tool.spec.tool_name)
        # Or each run would first try a module as a classic script.
        draft = replace(self.tool(tool), compiled=self._host.modules.compiler.compile(tool.spec.script))
        return Checked(key=item.key, replayed=self._host.replays.run(expected, draft, source="test"))

    def _find(self, specifier: str) -> Module:
        if (item := self._libraries.get(specifier)) is None:
            return self._find_stored(specifier)
        try:
            _check_suffix(self._host, item)
            compiled = self._host.modules.compiler.compile(item.spec.script, as_module=True)
            return module_of(item.spec, compiled, "draft")
        except ScriptSyntaxError as error:
            raise NotFoundError(f"{specifier} cannot be compiled: {error}") from None


def try_out(host: Toolhost, caller: Caller, trial: Trial) -> Tried:
    bench = Bench(host, trial)
    # Thrown at the call, its mistake would pass for one on that line of the calling tool.
    for broken in bench.problems(trial.called):
        mistake = ScriptSyntaxError(broken.problem or "", broken.line)
        raise InvalidError(f"{readable(broken.key)} cannot be compiled: {mistake}")
    draft = bench.draft(trial.tool, trial.secrets, trial.connections, is_bare=trial.is_bare)
    called = {item.spec.tool_name: bench.draft(item, {}, {}) for item in trial.called}
    options = RunOptions(
        "bench",
        context=as_context(trial.context),
        caller=caller,
        test=True,
        simulate_writes=trial.simulate_writes,
        secret_bindings=draft.secrets,
        connection_bindings=draft.connections,
        drafts=None if trial.is_bare else called | {draft.tool.spec.tool_name: draft},
    )
    tool = replace(draft.tool, checks_arguments=trial.checks_arguments)
    run = host.runner.run(tool, trial.params, host.with_files(options, trial.files))
    if trial.test_name is None:
        return Tried(run=run)
    try:
        refuse_unrepeatable(run)
        if run.error and run.error.kind in ("syntax", "secret", "connection") and not run.calls:
            raise InvalidError("The script did not start.")
    except InvalidError as error:
        return Tried(run=run, no_test=str(error))
    with invalid_input("The test"):
        name = trial.test_name.strip() or free_name(recording_of(run), ())
        return Tried(run=run, test=portable_test(host, name, run))


def compile_ahead(host: Toolhost, items: Sequence[AnyItem]) -> None:
    code = (item for item in items if isinstance(item, LibraryItem | ToolItem))
    host.modules.compiler.compile_ahead((item.spec.script, isinstance(item, LibraryItem)) for item in code)


def _check_suffix(host: Toolhost, item: LibraryItem | ToolItem) -> None:
    host.modules.compiler.check_suffix(item.spec.script, item.suffix, as_module=isinstance(item, LibraryItem))


def _bindings(
    kind: str,
    aliases: tuple[str, ...],
    given: dict[str, str],
    stored: dict[str, str],
    exists: Callable[[str], object],
) -> dict[str, str]:
    """What is given, else what the stored tool has, else the one that is named like the alias."""
    if unknown := sorted(given.keys() - set(aliases)):
        declared = ", ".join(aliases) or "none"
        raise InvalidError(f"The tool declares no {kind} alias `{unknown[0]}`. It declares: {declared}.")
    bound = stored | given
    return {alias: bound.get(alias, alias) for alias in aliases if alias in bound or exists(alias)}
