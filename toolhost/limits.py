from pydantic import BaseModel, ConfigDict, PositiveFloat, PositiveInt

MB = 1_000_000


class Limits(BaseModel):
    """What one run may use. A tool may override the first three."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    cpu_ms: PositiveInt = 2000
    heap_mb: PositiveInt = 10
    http_requests: PositiveInt = 20

    wall_seconds: PositiveFloat = 300
    http_seconds: PositiveFloat = 30
    upload_bytes: PositiveInt = 20 * MB
    arguments_bytes: PositiveInt = 4 * MB
    result_bytes: PositiveInt = 4 * MB
    nesting: PositiveInt = 100
    console_bytes: PositiveInt = 200_000
    model_calls: PositiveInt = 50
    forum_calls: PositiveInt = 500
    host_calls: PositiveInt = 100_000
    respond_depth: PositiveInt = 3
    tool_calls: PositiveInt = 200
    tool_depth: PositiveInt = 4

    @property
    def http_response_bytes(self) -> int:
        """Half the heap: a script needs room for a body and for what it parses from it."""
        return self.heap_mb * MB // 2
