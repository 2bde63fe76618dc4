"""The host's handle on a fork server and on the workers that it forks."""

import os
import signal
import socket
import subprocess
import sys
from collections.abc import Hashable
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from threading import Lock

from toolhost.errors import BusyError, ToolhostError
from toolhost.sandbox import wire

_START = """\
import sys
library_folder, modules_folder, heap_mb, jitless, precompile, *sys.path[len(sys.path):] = sys.argv[1:]
from toolhost.sandbox.forkserver_process import main
main(library_folder, modules_folder, int(heap_mb), jitless == "True", precompile == "True")
"""
# With an arena for each isolate's thread, freed memory would pile up.
_ENVIRONMENT = {"TZ": "UTC", "MALLOC_ARENA_MAX": "1"}
_ANSWER_SECONDS = 60


@dataclass(frozen=True)
class Death:
    signal: int | None
    peak_rss: int
    stderr: str


@dataclass(eq=False)
class WorkerProcess:
    server: "ForkServer"
    pid: int
    channel: wire.Channel
    key: Hashable = ""
    """The `worker_key` of the invocations that it serves."""
    loads_ahead: bool = False
    load_seconds: float = 0
    """The most that this takes after a run."""
    runs: int = 0
    idle_since: float = 0
    _death: Death | None = None

    def end(self) -> Death:
        """Kills the worker if it still lives, and tells how it died."""
        if self._death is None:
            self._death = self.server.reap(self.pid)
            self.channel.connection.close()
        return self._death


class ForkServer:
    """V8's flags are fixed per process, so each heap size has its own, with and without compilers."""

    def __init__(self, heap_mb: int, jitless: bool, *, precompile: bool) -> None:
        """Returns at once; the process starts up while the host goes on."""
        self.heap_mb = heap_mb
        self.worker_count = 0
        self._lock = Lock()
        self._is_ready = False
        ours, theirs = _socket_pair()
        folders = _library_folder(), str(Path(__file__).parents[1] / "bundled" / "sandbox")
        import_path = [str(Path(__file__).parents[2]), *filter(os.path.isabs, sys.path)]
        flags = str(heap_mb), str(jitless), str(precompile)
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-I", "-S", "-c", _START, *folders, *flags, *import_path],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                env=_ENVIRONMENT,
                cwd="/",
                process_group=0,
            )
        ours.settimeout(_ANSWER_SECONDS)
        self._control = wire.Channel(ours)

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def fork(self, prelude: str) -> WorkerProcess:
        ours, theirs = _socket_pair()
        with self._lock, theirs:
            try:
                if not self._is_ready:
                    self._control.send([prelude.encode()])
                    self._is_ready = bool(self._control.receive_bytes())
                socket.send_fds(self._control.connection, [wire.REQUEST.pack(0)], [theirs.fileno()])
                (pid,) = wire.REQUEST.unpack(self._control.receive_bytes()[0])
                self.worker_count += pid > 0
            except (OSError, EOFError):
                ours.close()
                raise ToolhostError(f"The sandbox cannot start a worker: {self._stop()}") from None
            except BaseException:
                # After Ctrl-C, the answer still to come would be taken for that of the next request.
                ours.close()
                self._stop()
                raise
        if pid < 0:
            ours.close()
            raise _no_room(os.strerror(-pid))
        channel = wire.Channel(ours)
        channel.watch_deadline()
        return WorkerProcess(self, pid, channel)

    def reap(self, pid: int) -> Death:
        with self._lock:
            try:
                self._control.connection.sendall(wire.REQUEST.pack(pid))
                death, stderr = self._control.receive_bytes()
            except (OSError, EOFError):
                self._stop()
                return Death(signal.SIGKILL, 0, "")
            except BaseException:
                self._stop()
                raise
            finally:
                self.worker_count -= 1
        status, peak_rss = wire.DEATH.unpack(death)
        killed_by = os.WTERMSIG(status) if os.WIFSIGNALED(status) else None
        return Death(killed_by, peak_rss, stderr.decode(errors="replace"))

    def close(self) -> None:
        with self._lock:
            self._stop()

    def _stop(self) -> str:
        """Ends the server with all its workers, and returns its last line of stderr."""
        self._control.connection.close()
        if self._process.stderr is None or self._process.stderr.closed:
            return "its fork server has stopped."
        try:
            _, stderr = self._process.communicate(timeout=5)
        except subprocess.TimeoutExpired:
            os.killpg(self._process.pid, signal.SIGKILL)
            _, stderr = self._process.communicate()
        return stderr.decode(errors="replace").strip().rpartition("\n")[2] or "its fork server has stopped."


def _socket_pair() -> tuple[socket.socket, socket.socket]:
    try:
        pair = socket.socketpair()
    except OSError as error:
        raise _no_room(error.strerror) from None
    for end in pair:
        # The program around us may have set a default timeout for all sockets.
        end.setblocking(True)
    return pair


def _no_room(cause: str | None) -> BusyError:
    return BusyError(f"The machine has no room for another sandbox worker: {cause}. Try again.")


def _library_folder() -> str:
    spec = find_spec("py_mini_racer")
    if spec is None or not spec.submodule_search_locations:
        raise ToolhostError("The sandbox needs the mini-racer package, which is not installed.")
    return spec.submodule_search_locations[0]
