"""A worker's end of its socket: it takes invocations, and passes a script's host calls and their answers."""

from collections import deque
from collections.abc import Callable
from socket import socket

from toolhost.sandbox import wire

_ASKED_ONCE = (wire.LOAD_CALL, *wire.CLOCK_CALLS)


class Relay:
    def __init__(
        self, connection: socket, charge: Callable[[float], None], give_module: Callable[[str], None]
    ) -> None:
        """`charge` gets the CPU seconds that the host has spent for the script."""
        self.channel = wire.Channel(connection)
        self.buffer = memoryview(b"")
        """Shared with the current isolate."""
        self.host_listens = False
        self.keeps_program = False
        self._charge = charge
        self._give_module = give_module
        self._program: list[bytes] = []
        self._calls = b""
        self._call_has_more = False
        self._answer_has_more = False
        self._known_answers: dict[bytes, list[bytes]] = {}
        """The pieces of each answer that never changes, so that a kept program asks the host only once."""
        self._known_pieces: deque[bytes] = deque()

    def next_program(self) -> list[bytes]:
        """The one that is kept, at once; or else that of the next invocation."""
        self._calls = b""
        if not self.keeps_program:
            *self._program, self._calls = self.channel.receive_bytes()
        return self._program

    def wait_for_calls(self) -> bytes:
        """The commands that call the program. With them, the invocation has come."""
        if not self._calls:
            (self._calls,) = self.channel.receive_bytes()
        return self._calls

    def pass_piece(self) -> None:
        """Passes one piece from the script to the host, and one back when the script waits for it."""
        # A microtask can outlive its run. Its call would be answered with the rights of the next one.
        if not self.host_listens:
            return
        buffer = self.buffer
        length, _encoding, end, _charge = wire.HEADER.unpack_from(buffer)
        if end == wire.MODULE:
            self._give_module(str(buffer[wire.HEADER.size :][:length], "utf-16-le", "replace"))
            return
        if end != wire.PULL:
            self.skip_rest_of_answer()
            self._pass_on(bytes(buffer[: wire.HEADER.size + length]), end)
        if end >= wire.END_MESSAGE:
            piece = self._next_piece_of_answer()
            buffer[: len(piece)] = piece

    def call_host(self, parts: list[wire.Part]) -> None:
        """For the worker itself, which needs no answer."""
        self.channel.send(parts)
        self._answer_has_more = True
        self.skip_rest_of_answer()

    def skip_rest_of_answer(self) -> None:
        """A stack overflow can stop a script's reading. The rest would pass for the next message."""
        while self._answer_has_more:
            self._next_piece_of_answer()

    def _pass_on(self, piece: bytes, end: int) -> None:
        # A piece of a longer call may begin with any data.
        is_whole_call = end == wire.END_MESSAGE and not self._call_has_more
        self._call_has_more = end != wire.END_MESSAGE
        if not (self.keeps_program and is_whole_call and piece.startswith(_ASKED_ONCE, wire.HEADER.size)):
            self._send(piece)
            return
        if piece.startswith(wire.CLOCK_CALLS, wire.HEADER.size):
            self.wait_for_calls()
        if piece not in self._known_answers:
            self._send(piece)
            answer = self._known_answers[piece] = [self._next_piece_of_answer()]
            while self._answer_has_more:
                answer.append(self._next_piece_of_answer())
        self._known_pieces.extend(self._known_answers[piece])

    def _send(self, piece: bytes) -> None:
        self.wait_for_calls()
        self.channel.connection.sendall(piece)

    def _next_piece_of_answer(self) -> bytes:
        piece = self._known_pieces.popleft() if self._known_pieces else self.channel.receive_piece()
        _length, _encoding, end, charge = wire.HEADER.unpack_from(piece)
        self._answer_has_more = end != wire.END_MESSAGE
        if charge:
            self._charge(charge)
        return piece
