"""Which tools and libraries import a library or a package, and the lock that keeps the answer true."""

from collections.abc import Iterable
from uuid import uuid4

from pydantic import BaseModel, Field
from sqlalchemy import select, update
from sqlalchemy.orm import Session

from toolhost.db.modules import LibraryRow, ModuleStateRow, PackageRow
from toolhost.db.tools import ToolRow
from toolhost.errors import ConflictError
from toolhost.modules.program import LIBRARY_PREFIX

_NAMES_SHOWN = 10


class Users(BaseModel):
    tools: list[str] = Field(description="Each tool_name that imports it, itself or through a library.")
    libraries: list[str] = Field(description="Likewise each library, as lib/NAME.")
    packages: list[str] = Field(description="Likewise each package that has it as a peer.")

    @property
    def names(self) -> list[str]:
        return self.tools + self.libraries + self.packages


def users_of(session: Session, origin: str) -> Users:
    return users_of_each(session, [origin])[origin]


def users_of_each(session: Session, origins: Iterable[str]) -> dict[str, Users]:
    libraries = {LIBRARY_PREFIX + row.name: row.imports for row in session.execute(_LIBRARIES)}
    packages = {
        about["name"]: [peer["name"] for peer in about["peers"]] for about in session.scalars(_PACKAGES)
    }
    imports, tools = libraries | packages, session.execute(_TOOLS).all()

    def users(origin: str) -> Users:
        reached = {origin}
        while more := {name for name in imports.keys() - reached if reached.intersection(imports[name])}:
            reached |= more
        return Users(
            tools=sorted(row.tool_name for row in tools if reached.intersection(row.imports)),
            libraries=sorted(libraries.keys() & reached - {origin}),
            packages=sorted(packages.keys() & reached - {origin}),
        )

    return {origin: users(origin) for origin in origins}


def refuse_if_used(session: Session, origin: str, change: str) -> None:
    if names := users_of(session, origin).names:
        more = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
        raise ConflictError(
            f"{origin} cannot be {change} while it is imported by {', '.join(names[:_NAMES_SHOWN])}{more}."
        )


def begin_change(session: Session) -> None:
    """First in a transaction that changes a library or a package. Every node then links anew."""
    session.execute(update(ModuleStateRow).values(token=uuid4().hex))


def hold_still(session: Session) -> None:
    """No library or package changes until the transaction ends."""
    session.execute(select(ModuleStateRow.id).with_for_update(read=True))


_LIBRARIES = select(LibraryRow.name, LibraryRow.imports)
_PACKAGES = select(PackageRow.about)
_TOOLS = select(ToolRow.tool_name, ToolRow.imports).where(ToolRow.imports.is_not(None))
