"""The one error tree. A message names the cause and, where there is one, the fix.

`code` is stable. A script sees it on the Error that a host call throws, and REST clients in `error.code`.
"""


class ToolhostError(Exception):
    code = "internal"


class InvalidError(ToolhostError):
    """Input that breaks a rule."""

    code = "invalid"


class ArgumentsError(InvalidError):
    """A tool's arguments do not fit its parameters."""

    code = "arguments"


class ResultError(InvalidError):
    """A tool's result is not JSON, or not of its declared type."""

    code = "result"


def place_of(line: int | None, column: int | None, file: str | None = None) -> str:
    """Such as "lib/dates, line 3, column 7". Empty where the line is not known."""
    return (
        ", ".join(filter(None, [file, f"line {line}", f"column {column}" if column else ""])) if line else ""
    )


class ScriptSyntaxError(InvalidError):
    code = "syntax"

    def __init__(self, message: str, line: int | None = None, column: int | None = None) -> None:
        super().__init__(f"{message} ({place_of(line, column)})" if line else message)
        self.reason, self.line, self.column = message, line, column


class NotFoundError(ToolhostError):
    code = "not_found"


class ConflictError(ToolhostError):
    """A name is taken, a record is in use, or someone else saved first."""

    code = "conflict"


class OutdatedError(ConflictError):
    """A record has changed since the version that was edited."""


class UnauthenticatedError(ToolhostError):
    code = "unauthenticated"


class RateLimitedError(ToolhostError):
    code = "rate_limited"

    def __init__(self, retry_after: int) -> None:
        super().__init__(f"Too many requests. Try again in {retry_after} s.")
        self.retry_after = retry_after


class ToolFailedError(ToolhostError):
    """An outside tool ran, and reported a failure of its own."""

    code = "script"


class DeniedError(ToolhostError):
    code = "permission"


class LimitError(ToolhostError):
    code = "limit"


class HttpLimitError(LimitError):
    code = "http_limit"


class DeadlineError(ToolhostError):
    """The run's wall time is over. A script cannot catch this."""

    code = "deadline"


class BlockedError(ToolhostError):
    """An outbound request that the address rules refuse."""

    code = "blocked"


class HttpError(ToolhostError):
    code = "http"


class SecretError(ToolhostError):
    code = "secret"


class ConnectionFailedError(ToolhostError):
    """A connection is not bound, not connected, or was refused by its provider."""

    code = "connection"


class SqlError(ToolhostError):
    """A database refused a statement."""

    code = "sql"


class ModelError(ToolhostError):
    code = "model"


class BudgetError(ToolhostError):
    """A daily budget for models is spent."""

    code = "budget"


class ForumError(ToolhostError):
    code = "forum"


class BusyError(ToolhostError):
    code = "busy"


class UnavailableError(ToolhostError):
    """The database or the file store cannot be used right now."""

    code = "unavailable"
