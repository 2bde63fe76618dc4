"""Reads a project's folder as items."""

from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import unquote

from pydantic import TypeAdapter

from toolhost.documents import formats
from toolhost.errors import InvalidError, ToolhostError
from toolhost.personas.testing.case import Case
from toolhost.project import packages
from toolhost.project.files import located, read_json, read_text, read_yaml
from toolhost.project.items import (
    AnyItem,
    AutomationItem,
    DocumentItem,
    LibraryItem,
    PersonaItem,
    PersonaTestItem,
    ToolItem,
    ToolTestItem,
    key_of,
    readable,
    suffix_of,
)
from toolhost.project.recorded_test import RecordedTest
from toolhost.project.settings_files import AUTOMATION, CASE, LIBRARY, PERSONA, TOOL
from toolhost.tools.script_file import SCRIPT_SUFFIXES
from toolhost.tools.spec import ToolSpec
from toolhost.validation import read_up_to

Kind = TypeVar("Kind")

PARTS = ("tools", "lib", "personas", "automations")
PULLED_FILE = Path(".toolhost", "pulled.json")
EXTRACTED = ".extracted"
"""Ends the name of a file that holds the text of a document, such as a PDF, in place of the document.

Before it, `%3A` stands for a colon, as in a URL.
"""
_OWN = (*PARTS, packages.MANIFEST, packages.LOCK_FILE)
_YAML = (".yaml", ".yml")


@dataclass
class Folder:
    root: Path
    items: dict[str, AnyItem] = field(default_factory=dict)
    files: dict[str, list[Path]] = field(default_factory=dict)
    """Of each item: its settings or its only file, and then its script or prompt."""

    @classmethod
    def read(cls, root: Path, *, tool: str | None = None, documents: bool = True) -> "Folder":
        """With `tool`, only that one, the tools that it leads to, and what they can import."""
        _refuse_links(each for each in _entries(root) if each.name.lower() in _OWN)
        _refuse_links([root / PULLED_FILE.parent])
        folder = cls(root)
        for item in packages.read(root):
            folder._add(item, root / packages.MANIFEST, root / packages.LOCK_FILE)
        parts = {path.name.lower(): path for path in _entries(root)}
        folder._read_libraries(parts.get("lib"))
        tools = {each.name: each for each in _entries(parts.get("tools"))}
        found = folder._read_tools(tools, list(tools) if tool is None else [tool])
        if tool is None:
            found += [one for each in _entries(parts.get("personas")) for one in folder._read_persona(each)]
            for path in _files(parts.get("automations"), _YAML):
                spec = AUTOMATION.checked(read_yaml(path), path, path.stem, None)
                folder._add(AutomationItem(spec=spec), path)
        if documents and found:
            # Each PDF or Office file is read by a process of its own.
            with ThreadPoolExecutor(formats.PROCESSES) as pool:
                for document, (_, path) in zip(pool.map(_document, found), found, strict=True):
                    folder._add(document, path)
        return folder

    @property
    def digests(self) -> dict[str, str]:
        return {key: item.digest for key, item in self.items.items()}

    def all(self, kind: type[Kind]) -> list[Kind]:
        return [item for item in self.items.values() if isinstance(item, kind)]

    def pulled(self) -> dict[str, str]:
        """The digest of each item as the last pull brought it. Committed, it tells any checkout so."""
        if not (path := self.root / PULLED_FILE).exists():
            return {}
        with located(path):
            return TypeAdapter(dict[str, str]).validate_python(read_json(path))

    def _add(self, item: AnyItem, *files: Path) -> None:
        if item.key in self.items:
            raise InvalidError(
                f"{self.files[item.key][0]} and {files[0]} are both {readable(item.key)}. Rename one."
            )
        self.items[item.key], self.files[item.key] = item, list(files)

    def _read_libraries(self, folder: Path | None) -> None:
        files = [each for each in _files(folder, SCRIPT_SUFFIXES + _YAML) if not each.name.endswith(".d.ts")]
        settings = {path.stem.lower(): path for path in files if path.suffix.lower() in _YAML}
        for script in (path for path in files if path.suffix.lower() not in _YAML):
            path = settings.pop(script.stem.lower(), None)
            given, path = (read_yaml(path), path) if path else ({}, script.with_suffix(".yaml"))
            spec = LIBRARY.checked(given, path, script.stem.lower(), (script, read_text(script)))
            self._add(LibraryItem(spec=spec, suffix=suffix_of(script)), path, script)
        for path in settings.values():
            raise InvalidError(f"{path} describes a library, but there is no {path.stem}.js or .ts.")

    def _read_tools(self, unread: dict[str, Path], wanted: list[str]) -> list[tuple[str, Path]]:
        """Also those that they call. Gives their documents."""
        found = []
        # The list grows meanwhile.
        for name in wanted:
            if name in unread:
                found += self._read_tool(unread.pop(name))
                if isinstance(item := self.items.get(key_of("tools", name)), ToolItem):
                    wanted += item.spec.uses
        return found

    def _read_tool(self, folder: Path) -> list[tuple[str, Path]]:
        """Gives its documents, each with their owner's key."""
        if not (inside := _Inside(folder)).is_item:
            return []
        path, script = inside.one("tool", _YAML), inside.one("script", SCRIPT_SUFFIXES)
        fields = dict(TOOL.checked(read_yaml(path), path, folder.name, (script, read_text(script))))
        enabled = fields.pop("enabled")
        tool = ToolItem(spec=ToolSpec.model_construct(**fields), enabled=enabled, suffix=suffix_of(script))
        self._add(tool, path, script)
        for file in _files(inside.get("tests"), (".json",)):
            with located(file, list(RecordedTest.model_fields)):
                test = RecordedTest.model_validate({"name": file.stem, **_without_schema(read_json(file))})
            self._add(ToolTestItem(owner=tool.key, test=test), file)
        return inside.documents(tool.key)

    def _read_persona(self, folder: Path) -> list[tuple[str, Path]]:
        if folder.suffix.lower() in _YAML and folder.is_file():
            raise InvalidError(f"{folder} belongs in a folder: {folder.with_suffix('')}/persona.yaml.")
        if not (inside := _Inside(folder)).is_item:
            return []
        path, prompt = inside.one("persona", _YAML), inside.one("prompt", (".md", ".txt"))
        spec = PERSONA.checked(read_yaml(path), path, folder.name, (prompt, read_text(prompt)))
        self._add(persona := PersonaItem(spec=spec), path, prompt)
        for file in _files(inside.get("tests"), _YAML):
            self._add(PersonaTestItem(owner=persona.key, case=read_case(file)), file)
        return inside.documents(persona.key)


def read_case(path: Path) -> Case:
    return CASE.checked(read_yaml(path), path, path.stem, None)


def is_project(root: Path) -> bool:
    return (root / PULLED_FILE).is_file() or any(each.name.lower() in PARTS for each in _entries(root))


def read_project(root: Path, **options: Any) -> Folder:
    if not is_project(root):
        raise InvalidError(
            f"{root} is not a project: it has no folder named tools. Make one with `toolhost init {root}`."
        )
    return Folder.read(root, **options)


def tool_at(path: Path) -> tuple[Path, str] | None:
    """The project and the tool_name, if `path` is a tool's folder or a file in it."""
    for folder in (path, path.parent) if path.is_file() else (path,):
        whole = folder.resolve() if len(folder.parts) < 2 or ".." in folder.parts else folder
        if whole.parent.name.lower() == "tools" and _Inside(whole).has("tool", _YAML):
            return whole.parent.parent, whole.name
    return None


class _Inside:
    """A tool's or a persona's folder. Letter case does not count, as on most people's disks."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._paths = {path.name.lower(): path for path in _entries(folder)}
        self.get: Callable[[str], Path | None] = self._paths.get

    @property
    def is_item(self) -> bool:
        """git leaves the folder of a deleted tool behind if it has ignored files."""
        return any(
            any(_entries(path)) or name.startswith(("tool.", "script.", "persona.", "prompt."))
            for name, path in self._paths.items()
            if name != "node_modules"
        )

    def has(self, stem: str, suffixes: Collection[str]) -> list[Path]:
        return [path for suffix in suffixes if (path := self.get(stem + suffix))]

    def one(self, stem: str, suffixes: tuple[str, ...]) -> Path:
        found = self.has(stem, suffixes)
        if len(found) > 1:
            raise InvalidError(f"{self._folder} has both {found[0].name} and {found[1].name}. Keep one.")
        if not found:
            other = " or script.ts" if stem == "script" else ""
            raise InvalidError(f"{self._folder} has no {stem}{suffixes[0]}{other}.")
        return found[0]

    def documents(self, owner: str) -> list[tuple[str, Path]]:
        paths = _files(self.get("documents"), (*formats.READERS, EXTRACTED), is_any_name=True)
        return [(owner, path) for path in paths]


def _entries(folder: Path | None) -> list[Path]:
    """Without what editors and file managers leave."""
    try:
        paths = sorted(folder.iterdir(), key=lambda path: path.name) if folder else []
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise InvalidError(f"Cannot read {folder}: {error.strerror}.") from None
    return [path for path in paths if not is_ignored(path.name)]


def _refuse_links(paths: Iterable[Path]) -> None:
    """Through one, a push would send any file of this machine, and a pull would overwrite it."""
    for path in paths:
        if path.is_symlink():
            raise InvalidError(f"{path} is a symbolic link. Put a copy in its place.")
        inside = _entries(path)
        is_tool = path.parent.name.lower() == "tools"
        _refuse_links(each for each in inside if not (is_tool and each.name == "node_modules"))


def is_ignored(name: str) -> bool:
    if name.endswith(EXTRACTED):
        return name.startswith("._")
    return name.startswith((".", "~$")) or name.endswith("~") or name.lower() in ("thumbs.db", "desktop.ini")


def _files(folder: Path | None, suffixes: tuple[str, ...], *, is_any_name: bool = False) -> Iterator[Path]:
    for path in _entries(folder):
        if path.suffix.lower() in suffixes:
            yield path
        elif is_any_name or path.name.lower() not in ("readme.md", "tsconfig.json"):
            raise InvalidError(f"{path} would be left out. Files there end in {', '.join(suffixes)}.")


def _without_schema(given: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in given.items() if key != "$schema"}


def _document(found: tuple[str, Path]) -> DocumentItem:
    owner, path = found
    is_text = path.name.endswith(EXTRACTED)
    filename = unquote(path.name.removesuffix(EXTRACTED)) if is_text else path.name
    try:
        text = (
            read_text(path)
            if is_text
            else formats.read_text(filename, read_up_to(path, formats.MAX_FILE_BYTES))
        )
    except ToolhostError as error:
        raise InvalidError(f"{path.parent}: {error}") from None
    with located(path):
        return DocumentItem(owner=owner, filename=filename, text=text)
