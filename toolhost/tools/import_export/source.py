"""The author's source and libraries, which an export keeps beside a compiled script."""

from collections.abc import Iterable
from hashlib import sha256
from typing import Annotated

from pydantic import BaseModel, Field

from toolhost.errors import ConflictError, NotFoundError, ScriptSyntaxError
from toolhost.modules.libraries import LibrarySpec
from toolhost.modules.service import Modules
from toolhost.tools.import_export.report import Imported, Todo

REASONS_KEY = "not_for_discourse"
SOURCE_KEYS = ("source", "libraries", REASONS_KEY)


class Source(BaseModel):
    script: str
    compiled_sha256: str
    """Tells whether someone has since edited the script that Discourse runs."""


class Carried(BaseModel):
    source: Source | None = None
    libraries: Annotated[tuple[LibrarySpec, ...], Field(max_length=200)] = ()


def digest(script: str) -> str:
    return sha256(script.replace("\r\n", "\n").strip().encode("utf-8", "replace")).hexdigest()


def create_libraries(specs: Iterable[LibrarySpec], modules: Modules, author: str) -> list[Imported]:
    """A library that exists is never replaced, as other tools may import it."""
    by_name: dict[str, LibrarySpec] = {}
    for spec in specs:
        if by_name.setdefault(spec.name, spec).script != spec.script:
            raise ConflictError(f"The files hold different libraries named {spec.specifier}.")
    items = [_created(spec, modules, author) for _, spec in sorted(by_name.items())]
    # Only now, as they may import each other.
    for item in items:
        if item.outcome == "created":
            try:
                modules.check_library(modules.libraries.get_by_id(item.id or 0).spec)
            except ScriptSyntaxError as error:
                raise _named(error, item.name) from None
    return items


def _created(spec: LibrarySpec, modules: Modules, author: str) -> Imported:
    try:
        library, is_new = modules.libraries.get(spec.name), False
    except NotFoundError:
        try:
            compiled = modules.compiler.compile(spec.script, as_module=True)
        except ScriptSyntaxError as error:
            raise _named(error, spec.specifier) from None
        library, is_new = modules.libraries.save(spec, compiled, author=author), True
    kept = (
        f"The file's {spec.specifier} differs from the one here, which was kept. Check that the tool works."
    )
    return Imported(
        kind="library",
        name=spec.specifier,
        outcome="created" if is_new else "unchanged",
        id=library.id,
        version=library.version,
        todo=[] if library.spec.script == spec.script else [Todo(kind="dropped", message=kept)],
    )


def _named(error: ScriptSyntaxError, specifier: str) -> ScriptSyntaxError:
    return ScriptSyntaxError(f"{specifier}: {error.reason}", error.line, error.column)
