"""What a folder and a site say to each other, in one process or through REST."""

from typing import Annotated, Any, Literal, Protocol

from pydantic import BaseModel, ConfigDict, Field

from toolhost.errors import ConflictError, InvalidError
from toolhost.personas.testing.case import Case
from toolhost.personas.testing.comparison import Report, TrialOptions
from toolhost.project.items import Item, LibraryItem, PersonaItem, ToolItem, ToolTestItem, readable
from toolhost.project.packages import SentBundle
from toolhost.project.recorded_test import RecordedTest
from toolhost.tools.import_export.report import Change as FieldChange
from toolhost.tools.replay import Replayed
from toolhost.tools.run import Run
from toolhost.uploads.given import EncodedFile

Key = Annotated[str, Field(max_length=1200, pattern=r"^(packages|lib|tools|personas|automations)/[^\x00]+$")]
Digest = Annotated[str, Field(pattern=r"^[0-9a-f]{20}$")]


def listed(texts: list[str]) -> str:
    return "; ".join(texts[:10]) + (f"; and {len(texts) - 10:,} more" if len(texts) > 10 else "")


class Message(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)


class Sync(Message):
    """How an item stood at its last push or pull."""

    digest: str | None = Field(description="Null if it was gone.")
    pushed_from: list[str] = Field(description="The checkouts and git commits that pushed it just so.")
    earlier: list[str]


class SiteState(Message):
    digests: dict[str, str] = Field(description="Of each item, by its key, such as tools/weather.")
    implicit: set[str] = Field(
        description="What a folder need not have: tests from production runs, and packages of toolhost's own."
    )
    syncs: dict[str, Sync]


class Keys(Message):
    keys: list[Key]


class Items(Message):
    items: list[Item]


class Pulled(Message):
    digests: dict[Key, Digest | None] = Field(description="What the folder now has. Null for what is gone.")


class Seen(Message):
    pulled: dict[str, str] = Field(default={}, description="The digests that the folder's last pull brought.")
    origins: set[str] = Field(
        default=set(), description="Of those in `pushed_from`: this checkout, and the commits in its history."
    )


class Proposal(Message):
    digests: dict[Key, Digest] = Field(description="Of all that the folder has.")
    items: list[Item] = Field(default=[], description="Those that differ from the site's.")
    seen: Seen = Field(default_factory=Seen)
    prune: bool = False


class Push(Proposal):
    bundles: list[SentBundle] = []
    base: str | None = Field(default=None, description="The plan's. If the site has changed, it is refused.")
    force: bool = Field(default=False, description="Overwrite edits that the folder has not pulled.")
    allow_failures: bool = False
    git_commit: Annotated[str, Field(pattern=r"^[0-9a-f]{7,64}(-dirty)?$")] | None = None
    origins: list[Annotated[str, Field(max_length=5000)]] = Field(
        default=[], max_length=2, description="This checkout, and COMMIT:FOLDER if git has it just so."
    )


class Change(Message):
    key: str
    action: Literal["create", "update", "delete"]
    fields: list[FieldChange] = []
    gains: list[str] = Field(default=[], description="What it could do afterwards, and cannot now.")
    conflict: str | None = Field(default=None, description="What was done on the site, and would be undone.")


class Lack(Message):
    key: str
    message: str
    stops_push: bool = False


class Plan(Message):
    changes: list[Change]
    lacks: list[Lack]
    only_on_site: list[str] = Field(description="Kept, as the push does not prune.")
    unchanged: int
    unnoted: list[str] = Field(description="Unchanged, but not yet known to the site as the folder's.")
    base: str

    def refuse_unless_possible(self, *, force: bool) -> None:
        if conflicts := [
            f"{readable(each.key)} {each.conflict}" for each in self.changes if each.conflict and not force
        ]:
            raise ConflictError(
                f"Nothing was stored, since this folder has not pulled these edits: {listed(conflicts)}. "
                "Pull them first, or overwrite them with --force."
            )
        if lacks := [f"{readable(each.key)}: {each.message}" for each in self.lacks if each.stops_push]:
            raise InvalidError(f"Nothing was stored, since something is missing. {listed(lacks)}")


class Checked(Message):
    key: str = Field(description="Of a test, or of a tool or a library that cannot be loaded.")
    problem: str = ""
    line: int | None = None
    replayed: Replayed | None = None

    @property
    def passed(self) -> bool:
        return self.replayed is not None and self.replayed.matches


class Checks(Message):
    results: list[Checked]


class Pushed(Checks):
    stored: bool = Field(description="False if a check failed. Nothing was changed then.")


class Drafts(Message):
    """They stand in for the site's libraries and packages."""

    libraries: list[LibraryItem] = []
    bundles: list[SentBundle] = []


class Suite(Drafts):
    tools: list[ToolItem]
    tests: list[ToolTestItem]


class PersonaSuite(Drafts):
    persona: PersonaItem
    documents: dict[str, str] = Field(description="The digests of the persona's, which the site must have.")
    tools: list[ToolItem]
    cases: list[Case] = Field(min_length=1)
    options: TrialOptions = Field(description="A variant with no version is the folder's.")


class Trial(Drafts):
    tool: ToolItem
    called: list[ToolItem] = Field(
        default=[], description="They stand in for the site's tools that it calls."
    )
    is_bare: bool = Field(default=False, description="A file alone, which has nothing of a stored tool's.")
    checks_arguments: bool = True
    params: Any = None
    context: dict[str, Any] | None = None
    files: list[EncodedFile] = []
    secrets: dict[str, str] = Field(default={}, description="The names of secrets, by alias.")
    connections: dict[str, str] = {}
    simulate_writes: bool = False
    test_name: str | None = Field(default=None, description="Also gives the run as a test of this name.")


class Tried(Message):
    run: Run
    test: RecordedTest | None = None
    no_test: str = Field(default="", description="Why the run cannot be a test.")


class Site(Protocol):
    def state(self) -> SiteState: ...
    def items(self, wanted: Keys) -> Items: ...
    def note_pull(self, pulled: Pulled) -> None: ...
    def plan(self, proposal: Proposal) -> Plan: ...
    def push(self, push: Push) -> Pushed: ...
    def test(self, suite: Suite) -> Checks: ...
    def test_persona(self, suite: PersonaSuite) -> Report: ...
    def run(self, trial: Trial) -> Tried: ...
