"""What a project is made of. An item has a key, such as tools/weather, and a digest of its content."""

import json
import re
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import unquote

from pydantic import AfterValidator, Field, field_validator

from toolhost.automations.spec import AutomationSpec
from toolhost.modules.libraries import LibrarySpec
from toolhost.modules.packages.bundle import Lock
from toolhost.modules.packages.names import NAME
from toolhost.modules.program import TYPESCRIPT_SUFFIXES
from toolhost.personas.spec import Persona
from toolhost.personas.testing.case import Case
from toolhost.project import lock_file
from toolhost.project.recorded_test import RecordedTest
from toolhost.text import storable
from toolhost.tools.spec import ToolSpec
from toolhost.tools.types.model import Declaration

Suffix = Literal[".js", ".ts"]
_WINDOWS_LINE_END = re.compile(r"\r+\n")


def key_of(*parts: str) -> str:
    return "/".join(storable(part).replace("%", "%25").replace("/", "%2F") for part in parts)


def name_in(key: str) -> str:
    return unquote(key.rpartition("/")[2])


def readable(key: str) -> str:
    """With the names as they were written."""
    return unquote(key)


def owner_of(key: str) -> str:
    """The tool or the persona of a test or a document. Any other item is its own."""
    return "/".join(key.split("/")[:2])


def suffix_of(script: Path) -> Suffix:
    return ".ts" if script.suffix.lower() in TYPESCRIPT_SUFFIXES else ".js"


def as_in_git(text: str) -> str:
    """Editors and git add and drop a byte order mark and carriage returns, so neither counts."""
    text = text.lstrip("\ufeff")
    return _WINDOWS_LINE_END.sub("\n", text) if "\r" in text else text


def digest_of(value: object) -> str:
    return sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:20]


class _Item(Declaration):
    @property
    def from_production(self) -> bool:
        """Whether it may hold people's data."""
        return False

    @cached_property
    def digest(self) -> str:
        """Without defaults, so that a new field in a later toolhost changes none."""
        return digest_of(self.model_dump(mode="json", exclude_defaults=True, exclude={"suffix"}))


class PackageItem(_Item):
    kind: Literal["package"] = "package"
    name: Annotated[str, Field(pattern=f"^{NAME}$")]
    range: str
    lock: Lock

    @property
    def key(self) -> str:
        return key_of("packages", self.name)

    @property
    def versions(self) -> list[str]:
        """Of all that is bundled, wherever a lock file puts it."""
        return sorted(f"{name}@{version}" for name, version, _ in lock_file.contents(self.lock, self.name))

    @cached_property
    def digest(self) -> str:
        return digest_of([self.name, self.range, lock_file.contents(self.lock, self.name)])


class LibraryItem(_Item):
    kind: Literal["library"] = "library"
    spec: LibrarySpec
    suffix: Suffix = ".js"

    @property
    def key(self) -> str:
        return self.spec.specifier

    @field_validator("spec")
    @classmethod
    def _as_in_git(cls, spec: LibrarySpec) -> LibrarySpec:
        return spec.model_copy(update={"script": as_in_git(spec.script)})


class ToolItem(_Item):
    kind: Literal["tool"] = "tool"
    spec: ToolSpec
    enabled: bool = True
    suffix: Suffix = ".js"

    @property
    def key(self) -> str:
        return key_of("tools", self.spec.tool_name)

    @field_validator("spec")
    @classmethod
    def _as_in_git(cls, spec: ToolSpec) -> ToolSpec:
        return spec.model_copy(update={"script": as_in_git(spec.script)})


class PersonaItem(_Item):
    kind: Literal["persona"] = "persona"
    spec: Persona

    @property
    def key(self) -> str:
        return key_of("personas", self.spec.name)

    def documents_among(self, digests: dict[str, str]) -> dict[str, str]:
        return {key: digest for key, digest in digests.items() if key.startswith(f"{self.key}/documents/")}

    @field_validator("spec")
    @classmethod
    def _as_in_git(cls, spec: Persona) -> Persona:
        return spec.model_copy(update={"system_prompt": as_in_git(spec.system_prompt)})


class AutomationItem(_Item):
    kind: Literal["automation"] = "automation"
    spec: AutomationSpec

    @property
    def key(self) -> str:
        return key_of("automations", self.spec.name)


class ToolTestItem(_Item):
    kind: Literal["test"] = "test"
    owner: Annotated[str, Field(pattern=r"^tools/\w+$")]
    test: RecordedTest

    @property
    def from_production(self) -> bool:
        return self.test.from_production

    @property
    def key(self) -> str:
        return f"{self.owner}/{key_of('tests', self.test.name)}"


class PersonaTestItem(_Item):
    kind: Literal["persona_test"] = "persona_test"
    owner: Annotated[str, Field(pattern=r"^personas/[^/]+$")]
    case: Case

    @property
    def from_production(self) -> bool:
        return self.case.from_production

    @property
    def key(self) -> str:
        return f"{self.owner}/{key_of('tests', self.case.name)}"


class DocumentItem(_Item):
    """A site keeps only the text of a document, so that is what is compared and sent."""

    kind: Literal["document"] = "document"
    owner: Annotated[str, Field(pattern=r"^(tools|personas)/[^/]+$")]
    filename: Annotated[str, Field(pattern=r"^[^/\x00]+\.\w+$")]
    text: Annotated[str, AfterValidator(as_in_git)]

    @property
    def key(self) -> str:
        return f"{self.owner}/{key_of('documents', self.filename)}"


AnyItem = (
    PackageItem
    | LibraryItem
    | ToolItem
    | PersonaItem
    | AutomationItem
    | ToolTestItem
    | PersonaTestItem
    | DocumentItem
)
Item = Annotated[AnyItem, Field(discriminator="kind")]

_ORDER = ("packages", "lib", "tools", "personas", "automations")


def in_order(key: str) -> tuple[int, list[str]]:
    """Sorts an item after all that it can need."""
    parts = key.split("/")
    return _ORDER.index(parts[0]) if parts[0] in _ORDER else len(_ORDER), parts


def without_parts(keys: set[str]) -> list[str]:
    """A tool or a persona stands for its tests and documents."""
    return sorted((key for key in keys if owner_of(key) == key or owner_of(key) not in keys), key=in_order)
