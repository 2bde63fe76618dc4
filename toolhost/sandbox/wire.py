"""The format between host, worker and script; sandbox_js/runtime/bridge.ts is the script's side.

A message is a list of parts, each text or bytes, sent in pieces that fit the buffer which the worker
shares with V8. A host call and its answer end with a JSON part; large strings and bytes go before it,
and stand in the JSON as {BLOB: index}. Where data has that key, its value is put in a list.
"""

import socket
import struct
from collections.abc import Callable, Sequence
from time import monotonic
from typing import Any, TypeVar

HEADER = struct.Struct("<HBBf")
"""Length, encoding, what ends with this piece, and CPU seconds that the host spent for the script."""
PIECE_BYTES = 32768
LARGE_STRING = 16384
BLOB = "\0blob"

BYTES, LATIN1, UTF16 = range(3)
END_NONE, END_PART, END_MESSAGE, PULL, MODULE = range(5)
"""The last two are for the worker: the answer's next piece, and the compiled module that the piece names."""

PROGRAM = struct.Struct("<dB???")
"""Starts an invocation: CPU seconds, how many commands set it up, only parse, always measure the heap, and
load ahead. The commands follow in the same part, each ended by NUL, and then the script. Any parts before it
are scripts to evaluate first. The last part has the commands that call the script, with NUL between them.
A worker that loads ahead keeps its program, and from then on is sent only that last part."""

LOAD_CALL = '["_load",'.encode("utf-16-le")
"""Starts a script's request for a module of the runtime, whose answer is the same in every run."""
CLOCK_CALLS = ('["_begun",'.encode("utf-16-le"), '["_readings",'.encode("utf-16-le"))
"""These come before a script first reads the clock. Every run that is loaded ahead gets the same answers."""

REPORT = struct.Struct("<Bdq?")
"""Ends an entry point: one of the outcomes below, CPU seconds, heap bytes or -1, and whether to retire.
The result's JSON or V8's text for an exception follows in the same part."""
RETURNED, MISSING, STUCK, THREW, UNPARSABLE, UNSERIALISABLE, OVER_HEAP = range(7)

REQUEST = struct.Struct("<i")
"""To the fork server. 0 and a socket: fork a worker, and answer with its pid or minus errno.
A pid: end that worker."""
DEATH = struct.Struct("<iq")
"""The answer to that: wait status and peak resident bytes. The worker's stderr follows."""

Part = str | bytes
Result = TypeVar("Result")
_TENTH_OF_A_SECOND = struct.pack("ll", 0, 100_000)


class WireError(Exception):
    """The other side sent something that is not a message."""


class TooLargeError(WireError):
    pass


class Channel:
    """One end of a worker's socket. Raises EOFError when the other end is gone."""

    def __init__(self, connection: socket.socket) -> None:
        self.connection = connection
        self.deadline: float | None = None
        self.is_stopped: Callable[[], bool] | None = None
        """Once it says so, the deadline counts as past."""
        self._unread = b""

    def send(self, parts: Sequence[Part], charge: float = 0) -> None:
        unsent: bytes | memoryview = _framed(parts[-1], END_MESSAGE, charge)
        if len(parts) > 1:
            unsent = b"".join([*(_framed(part, END_PART, 0) for part in parts[:-1]), unsent])
        while (sent := self._before_deadline(self.connection.send, unsent)) < len(unsent):
            unsent = memoryview(unsent)[sent:]

    def receive(self, max_bytes: int) -> list[Part]:
        parts: list[Part] = []
        chunks = []
        while True:
            piece = self.receive_piece()
            _length, encoding, end, _charge = HEADER.unpack_from(piece)
            max_bytes -= len(piece)
            if max_bytes < 0:
                raise TooLargeError
            chunks.append(piece[HEADER.size :])
            if end != END_NONE:
                parts.append(_decoded(encoding, b"".join(chunks)))
                chunks = []
            if end == END_MESSAGE:
                return parts

    def receive_bytes(self) -> list[bytes]:
        """A message with no text in it, from a side that is trusted."""
        return self.receive(2**32)  # type: ignore[return-value]

    def receive_piece(self) -> bytes:
        while True:
            unread = self._unread
            if len(unread) >= HEADER.size and len(unread) >= (
                size := HEADER.size + unread[0] + (unread[1] << 8)
            ):
                self._unread = unread[size:]
                return unread[:size]
            more = self._before_deadline(self.connection.recv, HEADER.size + PIECE_BYTES)
            if not more:
                raise EOFError
            self._unread += more

    def watch_deadline(self) -> None:
        """Lets the kernel wake us now and then. Python's own timeouts would triple the system calls."""
        for option in (socket.SO_RCVTIMEO, socket.SO_SNDTIMEO):
            self.connection.setsockopt(socket.SOL_SOCKET, option, _TENTH_OF_A_SECOND)

    def _before_deadline(self, transfer: Callable[[Any], Result], argument: object) -> Result:
        while self.deadline is None or monotonic() < self.deadline:
            if self.is_stopped and self.is_stopped():
                break
            try:
                return transfer(argument)
            except BlockingIOError:
                continue
        raise TimeoutError


def _framed(part: Part, end: int, charge: float) -> bytes:
    encoding, data = _encoded(part)
    if len(data) <= PIECE_BYTES:
        return HEADER.pack(len(data), encoding, end, charge) + data
    view, full = memoryview(data), HEADER.pack(PIECE_BYTES, encoding, END_NONE, 0)
    pieces: list[bytes | memoryview] = []
    while len(view) > PIECE_BYTES:
        pieces += full, view[:PIECE_BYTES]
        view = view[PIECE_BYTES:]
    return b"".join([*pieces, HEADER.pack(len(view), encoding, end, charge), view])


def _encoded(part: Part) -> tuple[int, bytes]:
    if isinstance(part, bytes):
        return BYTES, part
    if part.isascii():
        return LATIN1, part.encode("ascii")
    return UTF16, part.encode("utf-16-le", "surrogatepass")


def _decoded(encoding: int, data: bytes) -> Part:
    if encoding == BYTES:
        return data
    return data.decode("latin-1" if encoding == LATIN1 else "utf-16-le", "replace")
