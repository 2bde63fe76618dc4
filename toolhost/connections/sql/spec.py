from typing import Literal

from pydantic import Field

from toolhost.connections.spec import ConnectionSpec, Line


class SqlSpec(ConnectionSpec):
    label = "SQL database"
    summary = "PostgreSQL, SQLite or MySQL, for sql.query."

    kind: Literal["sql"] = "sql"
    secret: Line = Field(
        title="Database URL",
        description="A secret such as postgresql://user:password@host/name or sqlite:////srv/shop.db.",
    )
    writable: bool = Field(
        default=False, title="Writable", description="Otherwise the database refuses every change."
    )
    timeout: float = Field(default=10, ge=0.1, le=300, title="Seconds for a query")
    max_rows: int = Field(
        default=1000, ge=1, le=100_000, title="Rows in a result", description="A longer result is cut."
    )
    pool_size: int = Field(
        default=4,
        ge=1,
        le=64,
        title="Queries at once",
        description="On each node. Others wait for their turn.",
    )

    @property
    def target(self) -> str:
        return f"{self.secret} ({'writable' if self.writable else 'read-only'})"
