"""Ports for programs that must be told one before they start.

One that the kernel chose would be free again until the program binds it, and the kernel may give it to
another test meanwhile. It chooses none below 32768.
"""

import atexit
import socket
from contextlib import suppress
from itertools import islice


def free_ports(count):
    """Each is the caller's until this process ends, also while its program is stopped."""
    return list(islice(filter(_claim, range(21_000, 32_768)), count))


def _claim(port):
    """Holding the UDP port of that number tells the other test processes that it is taken."""
    with suppress(OSError), socket.socket(type=socket.SOCK_DGRAM) as claim, socket.socket() as probe:
        claim.bind(("127.0.0.1", port))
        probe.bind(("127.0.0.1", port))
        atexit.register(claim.dup().close)
        return True
    return False
