"""What passes between the host and the process that holds a connection."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from toolhost.errors import ConnectionFailedError, DeniedError, LimitError

Backend = Literal["postgresql", "sqlite", "mysql"]
Mode = Literal["read", "write", "rehearse"]
"""To rehearse is to write in a transaction that stays open until it is rolled back."""

OWN_TABLES = ("data_keys", "secret_bindings", "tool_versions")
"""They mark a toolhost database under any name, and so its replicas and copies too."""


@dataclass(frozen=True)
class Address:
    backend: Backend
    options: Mapping[str, Any] = field(repr=False)
    """For the driver's `connect`."""
    credentials: tuple[str, ...] = field(default=(), repr=False)
    writable: bool = False


@dataclass(frozen=True)
class Query:
    text: str
    params: Mapping[str, object]
    mode: Mode
    seconds: float
    max_rows: int
    max_bytes: int

    def too_slow(self) -> LimitError:
        return LimitError(f"The query took longer than {self.seconds:.3g} s, and was stopped.")

    def lost(self, cause: str) -> ConnectionFailedError:
        doubt = " The statement may or may not have taken effect." if self.mode == "write" else ""
        return ConnectionFailedError(f"The connection to the database was lost: {cause.rstrip('.')}.{doubt}")


@dataclass
class Result:
    rows: list[dict[str, object]] = field(default_factory=list)
    truncated: bool = False
    changed: int | None = None
    insert_id: object = None


def own_database() -> DeniedError:
    return DeniedError("A connection cannot lead to toolhost's own database or folder.")


def read_only(cause: str) -> DeniedError:
    return DeniedError(f"Permission denied: this query must be read-only. {cause}")


def too_large() -> LimitError:
    return LimitError("The query needs too much memory. Select fewer or shorter values.")
