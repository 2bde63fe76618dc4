"""How Alembic compares the models with a database and writes down the difference."""

from typing import Any, Literal

from toolhost.db.base import StorableText, UtcDateTime
from toolhost.db.schema import is_search_structure


def _is_modelled(name: str | None, _kind: str, _parents: object) -> bool:
    return not is_search_structure(name or "")


def _plain_type(kind: str, item: object, _context: object) -> str | Literal[False]:
    """A migration must not depend on code that may change after it."""
    plain: dict[type, str] = {StorableText: "sa.Text()", UtcDateTime: "sa.DateTime()"}
    return plain.get(type(item), False) if kind == "type" else False


AUTOGENERATE_OPTIONS: dict[str, Any] = {
    "include_name": _is_modelled,
    "render_item": _plain_type,
    "render_as_batch": True,
}
