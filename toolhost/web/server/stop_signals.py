"""Hears SIGINT and SIGTERM without the main thread's help.

Python runs a handler only on the main thread, and only once that thread is awake. It sleeps on if another
thread took the signal, or if the signal came just as it began to wait. The wakeup pipe is written in both
cases.
"""

import os
import signal
from collections.abc import Callable
from threading import Thread


def on_stop_signal(act: Callable[[int], None]) -> None:
    """Calls `act` on a thread of its own, from the time that the signal has any Python handler."""
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    signal.set_wakeup_fd(writer)
    # A Python tool may fork, and a signal for its child is not for us.
    os.register_at_fork(after_in_child=lambda: signal.set_wakeup_fd(-1))

    def listen() -> None:
        while True:
            (number,) = os.read(reader, 1)
            if number in (signal.SIGINT, signal.SIGTERM):
                act(number)

    Thread(target=listen, name="toolhost-signals", daemon=True).start()
