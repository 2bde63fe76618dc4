"""A turn that does not end when its reader leaves."""

from collections import deque
from contextlib import suppress
from threading import Thread

from toolhost.errors import UnavailableError
from toolhost.personas.chats import Events


def unattended(events: Events) -> Events:
    """Once these are closed, a thread reads the rest. Stop, and a server that shuts down, still end it."""

    def relayed() -> Events:
        try:
            first = next(events)
            yield first
            yield first
            # Not `yield from`, which would pass the closing on.
            while event := next(events, None):
                yield event
        except GeneratorExit:
            Thread(target=_read_to_the_end, args=(events,), name="toolhost-turn", daemon=True).start()
            raise

    relay = relayed()
    # A generator that has not begun does not notice that it is closed.
    next(relay)
    return relay


def _read_to_the_end(events: Events) -> None:
    # The turn may outlive the database, and then has nobody to tell.
    with suppress(UnavailableError):
        deque(events, 0)
