"""Who uses a secret: tools through their bindings, and any other row that has a foreign key to it."""

from collections import defaultdict
from collections.abc import Collection, Iterator

from pydantic import BaseModel
from sqlalchemy import Column, Select, null, select
from sqlalchemy.orm import Session

from toolhost.db.schema import all_tables
from toolhost.db.secrets import SecretBindingRow, SecretRow
from toolhost.db.tools import ToolRow


class SecretUser(BaseModel):
    kind: str
    """`tool`, or the subject of the table that points to the secret, such as `model`."""
    name: str | None

    def __str__(self) -> str:
        return f"{self.kind} {self.name}" if self.name else self.kind


def users_of(session: Session, secret_ids: Collection[int]) -> dict[int, list[SecretUser]]:
    users = defaultdict(list)
    for kind, query in _queries(secret_ids):
        for secret_id, name in sorted(session.execute(query.distinct())):
            users[secret_id].append(SecretUser(kind=kind, name=name))
    return users


def _queries(secret_ids: Collection[int]) -> Iterator[tuple[str, Select[int, str | None]]]:
    bound = SecretBindingRow.secret_id
    yield (
        "tool",
        select(bound, ToolRow.tool_name).join_from(SecretBindingRow, ToolRow).where(bound.in_(secret_ids)),
    )
    for column in _other_references():
        kind = column.table.name.removesuffix("s").replace("_", " ")
        yield kind, select(column, column.table.c.get("name", null())).where(column.in_(secret_ids))


def _other_references() -> list[Column[int]]:
    return [
        key.parent
        for table in all_tables().sorted_tables
        for key in table.foreign_keys
        if key.column.table is SecretRow.__table__ and table is not SecretBindingRow.__table__
    ]
