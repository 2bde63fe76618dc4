"""`toolhost run` for a tool's folder, and for whatever needs a server, a secret, a test or watching."""

from base64 import b64encode
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from toolhost.accounts.scopes import Grant
from toolhost.cli.output import note
from toolhost.cli.sites import site_at
from toolhost.errors import InvalidError, ToolhostError
from toolhost.project import editor, packages, requests, writing
from toolhost.project.folder import Folder, is_ignored, tool_at
from toolhost.project.items import LibraryItem, ToolItem, ToolTestItem, suffix_of
from toolhost.project.messages import Site, Suite, Trial, Tried
from toolhost.project.packages import SentBundle
from toolhost.tools.run import Run
from toolhost.tools.script_file import read_tool
from toolhost.uploads.given import EncodedFile, checked_files

_MAX_FILE_BYTES = 100_000_000


@dataclass
class FileRun:
    path: Path
    params: dict[str, object]
    context: dict[str, object] | None
    files: Iterable[str]
    grants: tuple[Grant, ...]
    secrets: dict[str, str]
    connections: dict[str, str]
    simulate_writes: bool
    test_name: str | None
    show: Callable[[Run], None]
    _built: dict[str, SentBundle] = field(default_factory=dict)
    _called: set[str] | None = None
    """The tools that the last run could call, or None if they could not be read."""

    def once(self, server: str | None) -> bool:
        """Whether it ran without an error."""
        with site_at(server) as site:
            return self._run(site)

    def watch(self, server: str | None) -> None:
        from watchfiles import watch

        root, tool_name = tool_at(self.path) or (self.path.parent, None)
        root = root.resolve()

        def watched() -> list[Path]:
            if not tool_name:
                return [self.path.resolve()]
            tools = ["tools"] if self._called is None else [f"tools/{each}" for each in self._called]
            shared = "lib", packages.MANIFEST, packages.LOCK_FILE
            return [root / each for each in (f"tools/{tool_name}", *tools, *shared)]

        def matters(_change: object, changed: str) -> bool:
            path = Path(changed)
            is_ours = path.name in writing.EDITOR_FILES or "tests" in (path.name, path.parent.name)
            return any(map(path.is_relative_to, watched())) and not (is_ours or is_ignored(path.name))

        with site_at(server) as site, suppress(KeyboardInterrupt):
            # It yields once when it has begun to watch, so no change after the first run is missed.
            changes = watch(
                root, watch_filter=matters, recursive=bool(tool_name), rust_timeout=200, yield_on_timeout=True
            )
            for count, changed in enumerate(changes):
                if changed or not count:
                    try:
                        self._run(site)
                    except ToolhostError as error:
                        note(f"Error: {error}")
                    note("Waiting for a change. Ctrl+C stops.")

    def _run(self, site: Site) -> bool:
        if found := tool_at(self.path):
            return self._run_folder(site, *found)
        if self.path.is_dir():
            raise InvalidError(f"{self.path} is not a tool's folder, which is tools/NAME with a tool.yaml.")
        if self.test_name is not None:
            raise InvalidError("--save-test needs a tool's folder, or a stored tool on the local site.")
        tool = read_tool(self.path)
        trial = self._trial(
            ToolItem(spec=tool.spec, suffix=suffix_of(self.path)),
            is_bare=True,
            checks_arguments=tool.checks_arguments,
        )
        self.show(run := site.run(trial).run)
        return not run.error

    def _run_folder(self, site: Site, root: Path, tool_name: str) -> bool:
        self._called = None
        folder = Folder.read(root, tool=tool_name, documents=False)
        tool, *called = folder.all(ToolItem)
        self._called = {name for each in (tool, *called) for name in each.spec.uses}
        editor.refresh(folder)
        bundles = requests.lacking_bundles(folder, site, self._built)
        trial = self._trial(tool, called=called, libraries=folder.all(LibraryItem), bundles=bundles)
        tried = site.run(trial)
        self.show(tried.run)
        if self.test_name is not None:
            _save_test(site, folder, trial, tried)
        return not tried.run.error

    def _trial(self, tool: ToolItem, **more: Any) -> Trial:
        # The site has the last word on their size.
        files = checked_files(self.files, _MAX_FILE_BYTES)
        spec = tool.spec.changed(grants=(*tool.spec.grants, *self.grants))
        return Trial(
            tool=tool.model_copy(update={"spec": spec}),
            params=self.params,
            context=self.context,
            files=[
                EncodedFile(filename=each.filename, base64=b64encode(each.data).decode()) for each in files
            ],
            secrets=self.secrets,
            connections=self.connections,
            simulate_writes=self.simulate_writes,
            test_name=self.test_name,
            **more,
        )


def run_on_server(server: str, tool_name: str, params: object, context: object) -> Run:
    from toolhost.project.remote import RemoteSite

    with closing(RemoteSite(server)) as site:
        return site.run_stored(tool_name, params, context)


def _save_test(site: Site, folder: Folder, trial: Trial, tried: Tried) -> None:
    if tried.test is None:
        raise InvalidError(f"No test was saved. {tried.no_test}")
    item = ToolTestItem(owner=trial.tool.key, test=tried.test)
    verb = "Replaced" if item.key in folder.items else "Saved"
    writing.write(folder, item)
    note(f"{verb} the test {folder.files[item.key][0]}")
    suite = Suite(libraries=trial.libraries, bundles=trial.bundles, tools=[trial.tool], tests=[item])
    if not all(result.passed for result in site.test(suite).results):
        note(
            "Its replay gives another result, as happens when a script computes with a secret, which a test "
            "does not hold. Look at it with `toolhost test`, and take it with --accept."
        )
