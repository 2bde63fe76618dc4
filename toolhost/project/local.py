"""A site whose database this process has open. The REST routes call this too."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from toolhost.accounts.caller import CLI, Caller
from toolhost.admin import projects
from toolhost.admin.audit import require_admin
from toolhost.errors import OutdatedError, ScriptSyntaxError
from toolhost.host import Toolhost
from toolhost.personas.testing.comparison import Report, finished
from toolhost.project.drafts import Bench, compile_ahead, try_out
from toolhost.project.inventory import Inventory
from toolhost.project.items import AnyItem, LibraryItem, ToolItem, readable
from toolhost.project.messages import (
    Checks,
    Items,
    Keys,
    PersonaSuite,
    Plan,
    Proposal,
    Pulled,
    Push,
    Pushed,
    SiteState,
    Suite,
    Trial,
    Tried,
)
from toolhost.project.persona_tests import run_suite
from toolhost.project.plan import plan_for
from toolhost.project.push import Pusher
from toolhost.text import counted


class LocalSite:
    def __init__(self, host: Toolhost, caller: Caller) -> None:
        require_admin(caller)
        self._host, self._caller = host, caller

    def state(self) -> SiteState:
        return Inventory(self._host).state

    def items(self, wanted: Keys) -> Items:
        inventory, items = Inventory(self._host), []
        for key in wanted.keys:
            if (item := inventory.get(key)) is None:
                raise OutdatedError(f"{readable(key)} is no longer on the site. Try again.")
            items.append(item)
        compile_ahead(self._host, items)
        return Items(items=[self._with_suffix(item) for item in items])

    def note_pull(self, pulled: Pulled) -> None:
        note = f"{counted(len(pulled.digests), 'item')}."
        projects.note_sync(self._host, self._caller, "pull", pulled.digests, note)

    def plan(self, proposal: Proposal) -> Plan:
        return plan_for(self._host, Inventory(self._host), proposal)

    def push(self, push: Push) -> Pushed:
        return Pusher(self._host, self._caller, push).push()

    def test(self, suite: Suite) -> Checks:
        bench = Bench(self._host, suite)
        problems = {each.key: each for each in bench.problems([*suite.libraries, *suite.tools])}
        tools = {tool.key: tool for tool in suite.tools if tool.key not in problems}
        replays = [bench.replay(tools[test.owner], test) for test in suite.tests if test.owner in tools]
        return Checks(results=[*problems.values(), *replays])

    def test_persona(self, suite: PersonaSuite) -> Report:
        return finished(run_suite(self._host, self._caller, suite))

    def run(self, trial: Trial) -> Tried:
        return try_out(self._host, self._caller, trial)

    def _with_suffix(self, item: AnyItem) -> AnyItem:
        """A site keeps no file names, so the compiler says which scripts have types."""
        if isinstance(item, LibraryItem | ToolItem):
            compiler, is_library = self._host.modules.compiler, isinstance(item, LibraryItem)
            with suppress(ScriptSyntaxError):
                suffix = compiler.suffix_for(item.spec.script, as_module=is_library)
                return item.model_copy(update={"suffix": suffix})
        return item


@contextmanager
def empty_site() -> Iterator[LocalSite]:
    """For tests, which need nothing of a site. The user's own data folder and database stay closed."""
    with (
        TemporaryDirectory(prefix="toolhost-test-") as home,
        Toolhost(home, database_url=f"sqlite:///{Path(home, 'toolhost.db')}", uploads_url="") as host,
    ):
        yield LocalSite(host, CLI)
