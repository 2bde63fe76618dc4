"""The site's side of a push: replay the tests, then store everything or nothing."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from toolhost.accounts.caller import Caller
from toolhost.admin import (
    automations,
    documents,
    libraries,
    packages,
    persona_tests,
    personas,
    projects,
    saved_tests,
    tools,
)
from toolhost.admin.audit import audited
from toolhost.documents.owners import Owner
from toolhost.errors import ConflictError, InvalidError, OutdatedError, ToolhostError
from toolhost.host import Toolhost
from toolhost.modules.packages.bundle import starter_set
from toolhost.modules.program import resolve
from toolhost.project.drafts import Bench
from toolhost.project.inventory import Inventory
from toolhost.project.items import (
    AnyItem,
    AutomationItem,
    DocumentItem,
    LibraryItem,
    PackageItem,
    PersonaItem,
    PersonaTestItem,
    ToolItem,
    ToolTestItem,
    key_of,
    name_in,
    owner_of,
    readable,
)
from toolhost.project.messages import Checked, Drafts, Plan, Push, Pushed
from toolhost.project.packages import item_of
from toolhost.project.plan import CHANGED_MEANWHILE, plan_for
from toolhost.text import counted
from toolhost.tools.impact import Impact
from toolhost.tools.replay import CallNote, Difference, Replayed
from toolhost.tools.replay.replays import recording_of
from toolhost.tools.run import Run
from toolhost.tools.saved_tests import SavedTest, free_name


class Pusher:
    def __init__(self, host: Toolhost, caller: Caller, push: Push) -> None:
        self._host, self._caller, self._push = host, caller, push
        self._inventory = Inventory(host)
        self._plan = plan_for(host, self._inventory, push)
        sent = {item.key: item for item in push.items}
        self._saved = {each.key: sent[each.key] for each in self._plan.changes if each.action != "delete"}
        self._deleted = [each.key for each in self._plan.changes if each.action == "delete"]
        drafts = [item for item in self._saved.values() if isinstance(item, LibraryItem)]
        self._bench = Bench(host, Drafts(libraries=drafts, bundles=push.bundles))
        self._ids = {key: stored.id for key, stored in self._inventory.stored.items()}

    def push(self) -> Pushed:
        host, push = self._host, self._push
        if push.base not in (None, self._plan.base):
            raise OutdatedError(CHANGED_MEANWHILE)
        self._plan.refuse_unless_possible(force=push.force)
        self._check_what_was_sent()
        before = host.modules.packages.all()
        rebuilt = packages.check(host, self._bench.bundles, before)
        results = list(self._checks())
        failures = [each for each in results if not each.passed]
        if any(each.replayed is None or not push.allow_failures for each in failures):
            return Pushed(results=results, stored=False)
        if any("/documents/" in key for key in [*self._saved, *self._deleted]):
            # The first use of a service may be slow, so it comes before the transaction.
            host.services.index.embedding_model()

        with audited(host, self._caller):
            # The tests ran on what the site held then, so all of it must still be so.
            if self._plan.changes and Inventory(host).state.digests != self._inventory.state.digests:
                raise OutdatedError(CHANGED_MEANWHILE)
            # First where that can be, since a new tool may take the name of one that goes.
            in_use = self._delete(self._deleted)
            if self._bench.bundles:
                impacts = dict.fromkeys(rebuilt, Impact())
                packages.save(host, self._caller, self._bench.bundles, before, impacts)
            for item in self._in_order_of_saving():
                with _about(item.key):
                    self._save(item)
            self._drop_uses(in_use)
            for key, error in self._delete(list(in_use)).items():
                raise ConflictError(f"Nothing was stored. {readable(key)}: {error}")
            noted = {key: push.digests[key] for key in (*self._saved, *self._plan.unnoted)}
            gone = dict.fromkeys(self._deleted)
            summary = _summary(self._plan, push, failures)
            projects.note_sync(host, self._caller, "push", noted | gone, summary, push.origins)
        return Pushed(results=results, stored=True)

    def _check_what_was_sent(self) -> None:
        bundles, known = self._bench.bundles, self._ids.keys() - set(self._deleted) | self._saved.keys()
        for key, item in self._saved.items():
            if item.digest != self._push.digests[key] or owner_of(key) not in known:
                raise InvalidError(
                    f"{readable(key)} is not what its digest says. Use the site's version of toolhost."
                )
        wanted = {key: item.digest for key, item in self._saved.items() if isinstance(item, PackageItem)}
        built = [item_of(bundle.about, bundle.lock) for bundle in bundles.values()]
        if wanted != {item.key: item.digest for item in built}:
            raise InvalidError("The bundles are not those of the packages that change.")
        for name, bundle in bundles.items():
            for peer in bundle.about.peers:
                if not (
                    peer.optional or key_of("packages", peer.name) in known or peer.name in starter_set()
                ):
                    raise InvalidError(f"{name} needs {peer.name} beside it. Run `npm install {peer.name}`.")

    def _checks(self) -> Iterator[Checked]:
        """Of each tool that changes, has a test that does, or imports something that does."""
        touched = {owner_of(key) for key, item in self._saved.items() if not isinstance(item, DocumentItem)}
        for item in self._saved.values():
            if isinstance(item, LibraryItem | PackageItem):
                users = self._host.modules.users(item.key if isinstance(item, LibraryItem) else item.name)
                touched |= {*users.libraries, *(key_of("tools", name) for name in users.tools)}
        found = {key: self._item(key) for key in sorted(touched - set(self._deleted))}
        code = {key: item for key, item in found.items() if isinstance(item, LibraryItem | ToolItem)}
        problems = {each.key: each for each in self._bench.problems(code.values())}
        yield from problems.values()
        for key in sorted({*self._saved, *self._ids} - set(self._deleted)):
            tool = code.get(owner_of(key))
            if (
                not (isinstance(tool, ToolItem) and key.startswith(f"{tool.key}/tests/"))
                or tool.key in problems
            ):
                continue
            if key in self._saved or key in self._push.digests:
                if isinstance(test := self._item(key), ToolTestItem):
                    yield self._bench.replay(tool, test)
            elif key not in self._inventory.state.syncs:
                # A test that a folder once had, and has dropped, no longer counts.
                yield from self._replay_stored(tool, key)

    def _replay_stored(self, item: ToolItem, key: str) -> Iterator[Checked]:
        """One that fails already is not held against the folder."""
        tool_id, tests = self._ids[item.key], self._host.tests
        verdict = tests.run(self._bench.tool(item, tool_id), self._ids[key])
        if verdict.matches or tests.run(self._host.tools.get_by_id(tool_id), self._ids[key]).matches:
            if key in self._inventory.state.implicit:
                name = _name_without_arguments(*tests.get(tool_id, self._ids[key]))
                yield Checked(key=f"{item.key}/{key_of('tests', name)}", replayed=_withheld(verdict))
            else:
                yield Checked(key=key, replayed=verdict)

    def _item(self, key: str) -> AnyItem | None:
        return self._saved.get(key) or self._inventory.get(key)

    def _in_order_of_saving(self) -> list[AnyItem]:
        """A library is checked against those that are stored, so it comes after what it imports."""
        ordered: dict[str, AnyItem] = {}

        def add(item: AnyItem) -> None:
            if isinstance(item, LibraryItem):
                for key in resolve(self._bench.find(item.key).imports, self._bench.find):
                    if key in self._saved and key not in ordered:
                        add(self._saved[key])
            ordered[item.key] = item

        for item in self._saved.values():
            add(item)
        return list(ordered.values())

    def _save(self, item: AnyItem) -> None:
        host, caller, record_id = self._host, self._caller, self._ids.get(item.key)
        match item:
            case LibraryItem():
                library = libraries.store(host, caller, item.spec, library_id=record_id)
                self._note_version(item, library.id, library.version)
            case ToolItem():
                old = self._inventory.get(item.key)
                if not (isinstance(old, ToolItem) and old.spec == item.spec):
                    tool = tools.save(host, caller, item.spec, tool_id=record_id, is_checked=True)
                    self._note_version(item, tool.id, tool.version)
                if item.enabled != (old.enabled if isinstance(old, ToolItem) else True):
                    tools.set_enabled(host, caller, self._ids[item.key], item.enabled)
            case PersonaItem():
                persona = personas.save(host, caller, item.spec, persona_id=record_id)
                self._note_version(item, persona.id, persona.version)
            case AutomationItem():
                automations.save(host, caller, item.spec, record_id)
            case ToolTestItem(test=test):
                run = test.as_run(name_in(item.owner))
                projects.save_test(host, caller, self._ids[item.owner], test.name, run, record_id)
            case PersonaTestItem():
                persona_tests.save(host, caller, self._ids[item.owner], item.case, case_id=record_id)
            case DocumentItem():
                projects.save_document(host, caller, self._owner(item.key), item.filename, item.text)

    def _note_version(self, item: AnyItem, record_id: int, version: int) -> None:
        self._ids[item.key] = record_id
        if self._push.git_commit:
            projects.note_commit(self._host, item.kind, record_id, version, self._push.git_commit)

    def _delete(self, keys: list[str]) -> dict[str, ConflictError]:
        """Gives those that are still in use. Each one that goes may free another."""
        refused, whole = {}, set(keys)
        for key in reversed(keys):
            if owner_of(key) == key or owner_of(key) not in whole:
                try:
                    with self._host.services.database.write() as session:
                        # Begins the savepoint that a refusal goes back to.
                        session.connection()
                        self._delete_one(key)
                except ConflictError as error:
                    refused[key] = error
        return self._delete(list(refused)) if 0 < len(refused) < len(keys) else refused

    def _drop_uses(self, keys: Iterable[str]) -> None:
        """Of two tools that use each other, neither could go first."""
        for key in keys:
            if isinstance(item := self._inventory.get(key), ToolItem) and item.spec.uses:
                spec = item.spec.changed(uses=())
                tools.save(self._host, self._caller, spec, tool_id=self._ids[key], is_checked=True)

    def _delete_one(self, key: str) -> None:
        host, caller, record_id = self._host, self._caller, self._ids[key]
        match key.split("/"):
            case ["packages", _]:
                packages.remove(host, caller, [name_in(key)])
            case ["lib", _]:
                libraries.delete(host, caller, record_id)
            case ["tools", _]:
                tools.delete(host, caller, record_id)
            case ["personas", _]:
                personas.delete(host, caller, record_id)
            case ["automations", _]:
                automations.delete(host, caller, record_id)
            case ["tools", _, "tests", _]:
                saved_tests.delete(host, caller, host.tools.get_by_id(self._owner(key).id), record_id)
            case ["personas", _, "tests", _]:
                persona_tests.delete(host, caller, self._owner(key).id, record_id)
            case [_, _, "documents", _]:
                documents.delete(host, caller, self._owner(key), name_in(key))

    def _owner(self, key: str) -> Owner:
        return Owner("tool" if key.startswith("tools/") else "persona", self._ids[owner_of(key)])


@contextmanager
def _about(key: str) -> Iterator[None]:
    try:
        yield
    except ToolhostError as error:
        error.args = (f"Nothing was stored. {readable(key)}: {error}",)
        raise


def _withheld(replayed: Replayed) -> Replayed:
    """Says which parts differ and not how, or people's data would end up in the log of a CI job."""
    hidden = "Not shown, as this test is from a production run."
    parts: dict[str, object] = {"output": None, "details": "", "custom_raw": None, "error": None, "logs": []}
    return Replayed(
        run=replayed.run.model_copy(update=parts),
        differences=[Difference(part=each.part, diff=hidden) for each in replayed.differences],
        missing=[CallNote(name=each.name, arguments="…", reason=each.reason) for each in replayed.missing],
    )


def _name_without_arguments(test: SavedTest, run: Run) -> str:
    """A test that was given no name is named after its arguments."""
    is_unnamed = test.name.startswith(free_name(recording_of(run), ()))
    return f"The run of {run.started_at:%Y-%m-%d %H:%M} UTC" if is_unnamed else test.name


def _summary(plan: Plan, push: Push, failures: list[Checked]) -> str:
    overwritten = sum(bool(change.conflict) for change in plan.changes)
    sentences = [
        counted(len(plan.changes), "change")
        + (f" from commit {push.git_commit}." if push.git_commit else "."),
        f"Overwrote {counted(overwritten, 'edit')} made on the site." if overwritten else "",
        f"Stored despite {counted(len(failures), 'failing test')}." if failures else "",
    ]
    return " ".join(filter(None, sentences))
