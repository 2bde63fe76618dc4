"""Turns pydantic's errors into ours."""

from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from toolhost.errors import InvalidError

MAX_PROBLEMS_SHOWN = 10


def describe(error: ValidationError) -> str:
    """Names each wrong field and what it should be. Values are left out, as one may be a secret."""
    return "; ".join(_describe_one(problem) for problem in error.errors()[:MAX_PROBLEMS_SHOWN])


def _describe_one(problem: ErrorDetails) -> str:
    path = ".".join(str(step) for step in problem["loc"])
    message = problem["msg"].removeprefix("Value error, ")
    return f"{path}: {message}" if path else message


@contextmanager
def invalid_input(subject: str) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise InvalidError(f"{subject}: {describe(error)}") from None
