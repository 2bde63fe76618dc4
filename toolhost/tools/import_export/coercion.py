"""Tidies what Discourse stores unchecked. What is still wrong afterwards is left for the spec to refuse."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from toolhost.text import clip, storable
from toolhost.tools.types.model import Parameter

# These say where a record came from, and set nothing.
_BOOKKEEPING = {"id", "created_at", "updated_at", "created_by_id"}


def is_blank(value: object) -> bool:
    return value is None or value in ([], {}) or (isinstance(value, str) and not value.strip())


def filled(entry: Mapping[str, Any], keys: Iterable[str]) -> dict[str, Any]:
    return {key: entry[key] for key in keys if not is_blank(entry.get(key))}


def left_out(entry: object, known: Collection[str], place: str = "") -> list[str]:
    """A sentence for each key that holds something and is not read."""
    if not isinstance(entry, dict):
        return []
    return [
        f"The key `{storable(clip(key, 100))}`{place} was left out: an import does not take it."
        for key in filled(entry, entry)
        if key not in known and key not in _BOOKKEEPING
    ]


def rows_of(rows: object) -> list[object]:
    return list(rows.values()) if isinstance(rows, dict) else rows if isinstance(rows, list) else []


def tidy_parameters(parameters: object) -> object:
    # Posted as a form, a list was stored as {"0": …, "1": …}.
    if isinstance(parameters, dict) and all(key.isdigit() for key in parameters):
        parameters = list(parameters.values())
    if not isinstance(parameters, list):
        return parameters
    return [tidy_parameter(row) for row in parameters if not _is_empty_row(row)]


def tidy_parameter(row: object) -> object:
    if not isinstance(row, dict):
        return row
    tidy = {"type": "string"} | filled(row, Parameter.model_fields)
    if row.get("default") is not None:
        tidy["default"] = row["default"]
    for key in ("type", "item_type", "required"):
        if isinstance(tidy.get(key), str):
            tidy[key] = tidy[key].strip().lower()
    if tidy["type"] not in ("array", "struct"):
        tidy.pop("item_type", None)
    values: object = tidy.pop("enum", None)
    if isinstance(values, list):
        values = list({str(value): value for value in values if not is_blank(value)}.values())
    return {**tidy, "enum": values} if values else tidy


def tidy_contracts(contracts: object) -> object:
    if not isinstance(contracts, list):
        return contracts
    aliases = [row.get("alias") if isinstance(row, dict) else row for row in contracts]
    return [{"alias": alias} for alias in aliases if not is_blank(alias)]


def _is_empty_row(row: object) -> bool:
    """An editor's new row has a type, and nothing that anyone typed."""
    return not filled(row, ("name", "description", "enum")) if isinstance(row, dict) else is_blank(row)
