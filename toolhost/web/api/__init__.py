"""The doors that an API key opens."""

from apiflask import APIFlask


def register_api(app: APIFlask) -> None:
    """Add every route that takes an API key to `app`."""
