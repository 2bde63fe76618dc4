"""A site locks each package apart, and a folder has one package-lock.json. This goes between the two."""

from collections import deque
from collections.abc import Iterator, Mapping

from toolhost.errors import InvalidError
from toolhost.modules.packages.bundle import Lock
from toolhost.modules.packages.names import types_package

_FOLDER = "node_modules/"
_MAX_DEPTH = 50
Contents = list[tuple[str, str, str]]
"""Names, versions and integrity hashes."""


def has(lock: Lock, name: str) -> bool:
    return _FOLDER + name in lock


def version_in(lock: Lock, name: str) -> str:
    return str(lock.get(_FOLDER + name, {}).get("version", ""))


def part_for(lock: Lock, name: str) -> Lock:
    """The entries that installing this package and its typings takes."""
    starts = [_FOLDER + each for each in (name, types_package(name)) if has(lock, each)]
    return {
        path: {key: value for key, value in lock[path].items() if key not in ("dev", "resolved")}
        for path in _reached(lock, starts, set())
    }


def contents(lock: Lock, name: str) -> Contents:
    """All that goes into the package's bundle. Its peers are packages of their own."""
    return _contents(lock, _FOLDER + name) if has(lock, name) else []


def merged(locks: Mapping[str, Lock]) -> Lock:
    """One lock in which each name is at the top, and finds what it found in its own lock."""
    placed = {_FOLDER + name: (lock, _FOLDER + name) for name, lock in locks.items()}
    waiting = deque(placed)
    while waiting:
        path = waiting.popleft()
        lock, origin = placed[path]
        peers = _peers(lock, origin) if path.count(_FOLDER) == 1 else set()
        for name, needed in _needs(lock, origin):
            found = _resolved(placed, path, name)
            if found and (name in peers or _contents(*placed[found]) == _contents(lock, needed)):
                continue
            place = f"{path}/{_FOLDER}{name}" if found else _FOLDER + name
            if place.count(_FOLDER) > _MAX_DEPTH:
                raise InvalidError(f"The versions of {name} need each other in a circle.")
            placed[place] = lock, needed
            waiting.append(place)
    return {path: lock[origin] for path, (lock, origin) in sorted(placed.items())}


def _contents(lock: Lock, start: str) -> Contents:
    return sorted(
        {
            (path.rpartition(_FOLDER)[2], str(lock[path].get("version")), str(lock[path].get("integrity")))
            for path in _reached(lock, [start], _peers(lock, start))
        }
    )


def _reached(lock: Lock, starts: list[str], left_out: set[str]) -> list[str]:
    paths = list(starts)
    seen = set(paths)
    for path in paths:
        new = {needed for name, needed in _needs(lock, path) if name not in left_out} - seen
        seen |= new
        paths += sorted(new)
    return paths


def _peers(lock: Lock, path: str) -> set[str]:
    return set(lock[path].get("peerDependencies", ())) - set(lock[path].get("dependencies", ()))


def _needs(lock: Lock, path: str) -> Iterator[tuple[str, str]]:
    entry = lock[path]
    optional = {name for name, how in entry.get("peerDependenciesMeta", {}).items() if how.get("optional")}
    names = {*entry.get("dependencies", ()), *entry.get("optionalDependencies", ())}
    for name in sorted(names | (_peers(lock, path) - optional)):
        if found := _resolved(lock, path, name):
            yield name, found


def _resolved(paths: Mapping[str, object], start: str, name: str) -> str | None:
    """As Node looks: in the package's own node_modules, then in each one above."""
    while start:
        if (place := f"{start}/{_FOLDER}{name}") in paths:
            return place
        start = start.rpartition(f"/{_FOLDER}")[0]
    return _FOLDER + name if _FOLDER + name in paths else None
