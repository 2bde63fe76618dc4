"""A folder's package.json and package-lock.json, and the bundles that are built from them."""

import zlib
from base64 import b64decode, b64encode
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict

from toolhost.errors import InvalidError
from toolhost.modules.packages import npm
from toolhost.modules.packages.bundle import About, Bundle, Lock, starter_set
from toolhost.modules.packages.names import types_package
from toolhost.project import lock_file
from toolhost.project.files import error_at, located, read_json, write_json
from toolhost.project.items import PackageItem

MANIFEST, LOCK_FILE = "package.json", "package-lock.json"
_TYPINGS = "@types/"


class SentBundle(BaseModel):
    """Built where the folder is, so a server needs neither Node nor a way to the registry."""

    model_config = ConfigDict(extra="forbid")

    about: About
    lock: Lock
    code: str
    typings: str
    notices: str

    @classmethod
    def of(cls, bundle: Bundle) -> Self:
        code, typings = (b64encode(each).decode() for each in (bundle.packed_code, bundle.packed_typings))
        return cls(about=bundle.about, lock=bundle.lock, code=code, typings=typings, notices=bundle.notices)

    def opened(self) -> Bundle:
        try:
            bundle = Bundle(
                self.about, self.lock, b64decode(self.code), b64decode(self.typings), self.notices
            )
            if bundle.code.size and isinstance(bundle.typings, dict):
                return bundle
        except (ValueError, LookupError, TypeError, AttributeError, OSError, EOFError, zlib.error):
            pass
        raise InvalidError(f"The bundle of {self.about.name} is not one that toolhost built.")


class _Manifest(BaseModel):
    dependencies: dict[str, str] = {}


class _LockFile(BaseModel):
    packages: Lock


def item_of(about: About, lock: Lock) -> PackageItem:
    return PackageItem(name=about.name, range=about.range, lock=lock)


def read(root: Path) -> list[PackageItem]:
    """Those under `dependencies`. Tools for the folder itself, such as TypeScript, are devDependencies."""
    if not (path := root / MANIFEST).exists():
        return []
    with located(path):
        given = _Manifest.model_validate(read_json(path)).dependencies
    ranges = {name: wanted for name, wanted in given.items() if not name.startswith(_TYPINGS)}
    lock = _read_lock(root) if ranges else {}
    for name, wanted in ranges.items():
        if not lock_file.has(lock, name) or lock.get("", {}).get("dependencies", {}).get(name) != wanted:
            message = f"{LOCK_FILE} does not have {name}@{wanted}. Run `npm install`."
            raise error_at(path, ["dependencies", name], message)
    with located(path):
        return [
            PackageItem(name=name, range=wanted, lock=lock_file.part_for(lock, name))
            for name, wanted in ranges.items()
        ]


def write(root: Path, items: Sequence[PackageItem]) -> None:
    """Makes these the dependencies. All else in the two files stays."""
    path, before = root / MANIFEST, _read_lock(root)
    manifest: dict[str, Any] = read_json(path) if path.exists() else {"private": True}
    ranges = {item.name: item.range for item in items}
    locks = {item.name: item.lock for item in items}
    for item in items:
        if lock_file.has(item.lock, types := types_package(item.name)):
            ranges[types], locks[types] = f"^{lock_file.version_in(item.lock, types)}", item.lock
    manifest["dependencies"] = dict(sorted(ranges.items()))
    for kind in ("devDependencies", "optionalDependencies"):
        if kind in manifest:
            manifest[kind] = {name: wanted for name, wanted in manifest[kind].items() if name not in ranges}
            locks |= {name: before for name in manifest[kind] if lock_file.has(before, name)}
    own: dict[str, Any] = {key: value for key, value in manifest.items() if key.endswith("ependencies")}
    named: dict[str, Any] = {key: manifest[key] for key in ("name", "version") if key in manifest}
    packages: Lock = {"": named | own, **lock_file.merged(locks)}
    write_json(path, manifest)
    write_json(root / LOCK_FILE, {**named, "lockfileVersion": 3, "requires": True, "packages": packages})


def bundles_for(items: Collection[PackageItem]) -> list[SentBundle]:
    """With npm, but for those that come with toolhost."""
    bundles, ranges = {}, {}
    lock: Lock = {}
    for item in items:
        starter = starter_set().get(item.name)
        if starter and item_of(starter.about, starter.lock).digest == item.digest:
            bundles[item.name] = starter
            continue
        lock |= item.lock
        ranges[item.name] = item.range
        if lock_file.has(item.lock, types := types_package(item.name)):
            ranges[types] = lock_file.version_in(item.lock, types)
    if ranges:
        bundles |= npm.build({"": {"dependencies": ranges}, **lock})
    return [SentBundle.of(bundle) for bundle in bundles.values()]


def _read_lock(root: Path) -> Lock:
    if not (path := root / LOCK_FILE).exists():
        return {}
    with located(path):
        return _LockFile.model_validate(read_json(path)).packages
