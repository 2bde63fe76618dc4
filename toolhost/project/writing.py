"""Writes items into a project's folder. A file that is there keeps its name, and its comments."""

import re
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from toolhost.documents.formats import READERS
from toolhost.errors import InvalidError
from toolhost.project.files import write_json, write_text
from toolhost.project.folder import EXTRACTED, Folder, is_ignored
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
    digest_of,
)
from toolhost.project.settings_files import (
    AUTOMATION,
    CASE,
    LIBRARY,
    PERSONA,
    TOOL,
    SettingsFile,
    ToolSettings,
)
from toolhost.project.yaml_writing import write_yaml

EDITOR_FILES = ("tsconfig.json", "params.d.ts")
"""What toolhost puts into a tool's folder for an editor."""
_MAX_SLUG_LENGTH = 50
_MAX_NAME_BYTES = 255
_NOT_ON_EVERY_DISK = re.compile(r'^\.(?=_)|[<>:"\\|?*]')
"""macOS keeps a file's attributes in ._NAME, and git cannot check out the others on Windows."""


def write(folder: Folder, item: AnyItem) -> None:
    """Packages share their files, and are written together by `packages.write`."""
    old, root = folder.items.get(item.key), folder.root
    files = folder.files.get(item.key) or _new_files(folder, item)
    match item:
        case ToolItem():
            _write_settings(root, TOOL, files, item, old)
        case LibraryItem():
            _write_settings(root, LIBRARY, files, item, old)
        case PersonaItem():
            _write_settings(root, PERSONA, files, item, old)
        case AutomationItem():
            _write_settings(root, AUTOMATION, files, item, old)
        case PersonaTestItem():
            _write_settings(root, CASE, files, item, old)
        case ToolTestItem():
            write_json(files[0], item.test.model_dump(mode="json", exclude_defaults=True))
        case DocumentItem():
            before, files = files[0], _new_files(folder, item)
            write_text(files[0], item.text)
            if before != files[0]:
                before.unlink()
    folder.items[item.key], folder.files[item.key] = item, files


def remove(folder: Folder, key: str) -> None:
    item, files = folder.items.pop(key), folder.files.pop(key)
    if isinstance(item, PackageItem):
        return
    for path in [*files, *(files[0].with_name(name) for name in EDITOR_FILES if isinstance(item, ToolItem))]:
        path.unlink(missing_ok=True)
    if files[0].parent.parent != folder.root:
        # Unless it holds more.
        with suppress(OSError):
            files[0].parent.rmdir()


def _new_files(folder: Folder, item: AnyItem) -> list[Path]:
    root = folder.root
    match item:
        case ToolItem():
            home = root / "tools" / item.spec.tool_name
            if (home / "tool.yaml").exists():
                raise InvalidError(f"{home} is taken by a tool whose name differs only in letter case.")
            return [home / "tool.yaml", home / f"script{item.suffix}"]
        case LibraryItem():
            return [root / "lib" / f"{item.spec.name}{suffix}" for suffix in (".yaml", item.suffix)]
        case PersonaItem():
            home = _free_path(root / "personas", item.spec.name, "")
            return [home / "persona.yaml", home / "prompt.md"]
        case AutomationItem():
            return [_free_path(root / "automations", item.spec.name, ".yaml")]
        case ToolTestItem():
            return [_free_path(folder.files[item.owner][0].with_name("tests"), item.test.name, ".json")]
        case PersonaTestItem():
            return [_free_path(folder.files[item.owner][0].with_name("tests"), item.case.name, ".yaml")]
        case DocumentItem():
            path = folder.files[item.owner][0].with_name("documents") / _name_on_disk(item.filename)
            if len(path.name.encode()) > _MAX_NAME_BYTES:
                raise InvalidError(f"{path} is too long a name for a file. Upload it under a shorter one.")
            if item.key not in folder.items and path.exists():
                raise InvalidError(f"{path} is taken by a document whose name differs only in letter case.")
            return [path]
    return []


def _name_on_disk(filename: str) -> str:
    is_text = READERS.get(Path(filename).suffix.lower()) == "plain"
    if is_text and not (is_ignored(filename) or _NOT_ON_EVERY_DISK.search(filename)):
        return filename
    escaped = re.sub(r"%(?=[0-9A-Fa-f]{2})", "%25", filename)
    return _NOT_ON_EVERY_DISK.sub(lambda found: f"%{ord(found[0]):02X}", escaped) + EXTRACTED


def _free_path(parent: Path, name: str, suffix: str) -> Path:
    slug = re.sub(r"[\W_]+", "-", name.lower())[:_MAX_SLUG_LENGTH].strip("-") or "unnamed"
    paths = (parent / f"{slug}{f'-{number}' if number > 1 else ''}{suffix}" for number in count(1))
    return next(path for path in paths if not path.exists())


def _write_settings(
    root: Path, kind: SettingsFile[Any], files: list[Path], item: AnyItem, old: AnyItem | None
) -> None:
    path, spec, before = files[0], _settings_of(item), old and _settings_of(old)
    name = path.parent.name if kind in (TOOL, PERSONA) else path.stem
    name = name.lower() if kind is LIBRARY else name
    text = (files[1], getattr(spec, kind.text_field)) if kind.text_field else None
    if text and not (before and getattr(before, kind.text_field or "") == text[1]):
        write_text(*text)
    new, was = kind.written(spec, name), kind.written(before, name) if before else None
    if (was is not None and digest_of(new) == digest_of(was)) or not (
        new or path.exists() or kind is not LIBRARY
    ):
        return
    schema = Path(*[".."] * (len(path.relative_to(root).parts) - 1), ".toolhost", f"{kind.kind}.schema.json")
    heading = f"# yaml-language-server: $schema={schema}\n"
    write_yaml(path, new, was, lambda given: kind.checked(given, path, name, text) == spec, heading)


def _settings_of(item: Any) -> Any:
    if isinstance(item, ToolItem):
        return ToolSettings.model_construct(**dict(item.spec), enabled=item.enabled)
    return item.case if isinstance(item, PersonaTestItem) else item.spec
