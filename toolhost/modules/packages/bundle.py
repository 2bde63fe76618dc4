"""A package as sandbox_js/packages/bundler leaves it, and those that come with toolhost."""

import gzip
import json
from dataclasses import dataclass, field
from functools import cache, cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from pydantic import BaseModel, Field

from toolhost.errors import NotFoundError
from toolhost.modules.program import NODE_PREFIX, Import, Module
from toolhost.settings import BUNDLED
from toolhost.text import clip

SHIPPED = BUNDLED / "packages"

Lock = dict[str, dict[str, Any]]
"""The `packages` of a package-lock.json: each folder's exact version and integrity, and no address."""


class Peer(BaseModel):
    name: str
    range: str
    optional: bool


class About(BaseModel):
    name: str
    version: str
    range: str = Field(description="The versions that an upgrade may choose from.")
    description: str
    license: str
    has_typings: bool
    peers: list[Peer] = Field(description="The other packages of the site that it imports.")


@dataclass(frozen=True)
class Code:
    """What a run needs of a bundle."""

    origin: str
    version: str
    digest: str
    entries: dict[str, str]
    """The name of the module for each specifier."""
    modules: dict[str, Module]

    @classmethod
    def unpacked(cls, origin: str, version: str, digest: str, packed: bytes) -> "Code":
        stored = json.loads(gzip.decompress(packed))
        modules = {
            name: Module(
                name,
                module["code"],
                tuple(Import(specifier, 1, optional) for specifier, optional in module["imports"]),
                origin,
                version,
                digest=digest,
            )
            for name, module in stored["modules"].items()
        }
        return cls(origin, version, digest, stored["entries"], modules)

    @cached_property
    def size(self) -> int:
        return sum(len(module.code) for module in self.modules.values())

    def module(self, specifier: str) -> Module:
        if module := self.modules.get(self.entries.get(specifier, specifier)):
            return module
        some = ", ".join(list(self.entries)[:8])
        raise NotFoundError(
            f"{self.origin} {self.version} has no module {clip(specifier, 100)!r}. Some are {some}."
        )


@dataclass(frozen=True)
class Bundle:
    about: About
    lock: Lock = field(repr=False)
    packed_code: bytes = field(repr=False)
    packed_typings: bytes = field(repr=False)
    notices: str = field(repr=False)
    """The licence of all that the code holds."""

    @classmethod
    def read(cls, folder: Path) -> "Bundle":
        return cls(
            About.model_validate_json((folder / "about.json").read_bytes()),
            json.loads((folder / "lock.json").read_bytes()),
            (folder / "code.json.gz").read_bytes(),
            (folder / "typings.json.gz").read_bytes(),
            (folder / "LICENSES.txt").read_text("utf-8"),
        )

    @cached_property
    def digest(self) -> str:
        versions = json.dumps(
            {path: entry.get("version") for path, entry in self.lock.items()}, sort_keys=True
        )
        return sha256(versions.encode() + self.packed_code).hexdigest()[:20]

    @cached_property
    def code(self) -> Code:
        return Code.unpacked(self.about.name, self.about.version, self.digest, self.packed_code)

    @property
    def typings(self) -> dict[str, str]:
        """By path, such as node_modules/zod/index.d.ts, with each package.json that leads to them."""
        typings: dict[str, str] = json.loads(gzip.decompress(self.packed_typings))
        return typings


def bundles_in(folder: Path) -> dict[str, Bundle]:
    return {unquote(each.name): Bundle.read(each) for each in sorted(folder.iterdir())}


@cache
def starter_set() -> dict[str, Bundle]:
    return bundles_in(SHIPPED / "starter")


@cache
def _node_names() -> dict[str, list[str]]:
    names: dict[str, list[str]] = json.loads((SHIPPED / "node" / "about.json").read_bytes())
    return names


def provided_node_modules() -> list[str]:
    """Without their prefix."""
    return _node_names()["provided"]


def is_node_module(specifier: str) -> bool:
    """Whether Node has it, which is more than whether we do."""
    return specifier.startswith(NODE_PREFIX) or specifier in _node_names()["all"]


@cache
def _node_code() -> Code:
    return Code.unpacked(NODE_PREFIX, "", "", (SHIPPED / "node" / "code.json.gz").read_bytes())


def node_module(specifier: str) -> Module:
    name = NODE_PREFIX + specifier.removeprefix(NODE_PREFIX)
    if name not in _node_code().entries and name not in _node_code().modules:
        raise NotFoundError(
            f"{clip(name, 100)} is not available in the sandbox. "
            f"Of Node's modules, there are {', '.join(provided_node_modules())}."
        )
    return _node_code().module(name)
