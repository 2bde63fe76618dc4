"""The servers and peers that a benchmark starts, all on loopback."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from benchmarks.timing import Measure
from benchmarks.workloads import PARAMS, expect
from toolhost import Toolhost

PEERS = Path(__file__).with_name("peers")
NODE = ("node", "--no-node-snapshot")
TOOLHOST = str(Path(sys.executable).with_name("toolhost"))
START_SECONDS = 60


@contextmanager
def node_peer(file: str) -> Iterator[Callable[[object, object], Measure]]:
    """Gives `measure(job, expected output)`. The peer reads one job a line, and takes the time itself."""
    words = [*NODE, str(PEERS / file)]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as node:

        def run(job: object, output: object) -> float:
            assert node.stdin and node.stdout
            print(json.dumps(job), file=node.stdin, flush=True)
            answer = json.loads(node.stdout.readline())
            expect(answer["output"], output)
            return float(answer["ms"])

        yield lambda job, output: lambda: run(job, output)


@contextmanager
def isolated_vm() -> Iterator[Callable[[str, object, bool], Measure]]:
    """Gives `measure(script, expected output, isolate built ahead)`."""
    with node_peer("in_process.mjs") as measure:
        yield lambda script, output, ahead: measure(
            {"script": script, "params": PARAMS, "ahead": ahead}, output
        )


@contextmanager
def listening(words: Sequence[str], **environment: str) -> Iterator[tuple[int, int]]:
    """Runs a server with a free port in place of PORT, and gives the port and its pid."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    arguments = [argument.replace("PORT", str(port)) for argument in words]
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(arguments, env=os.environ | environment, stdout=log, stderr=log) as server,
    ):
        try:
            _wait_for(port)
            yield port, server.pid
        finally:
            server.terminate()


def _wait_for(port: int) -> None:
    deadline = time.monotonic() + START_SECONDS
    while True:
        try:
            return socket.create_connection(("127.0.0.1", port)).close()
        except ConnectionRefusedError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.05)


def toolhost_server(host: Toolhost) -> AbstractContextManager[tuple[int, int]]:
    return listening([TOOLHOST, "serve", "--port", "PORT"], **_environment_of(host))


def command(host: Toolhost, *arguments: str) -> bytes:
    return subprocess.run(
        [TOOLHOST, *arguments], env=os.environ | _environment_of(host), capture_output=True, check=True
    ).stdout


def _environment_of(host: Toolhost) -> dict[str, str]:
    return {
        "TOOLHOST_HOME": str(host.settings.home),
        "TOOLHOST_PRIVATE_HOSTS": "127.0.0.1",
        # An installed toolhost has its bytecode, as its dependencies do.
        "PYTHONDONTWRITEBYTECODE": "",
    }


def node_server(script: str) -> AbstractContextManager[tuple[int, int]]:
    return listening([*NODE, str(PEERS / "over_http.mjs"), "PORT", script])


def workerd_server(script: str) -> AbstractContextManager[tuple[int, int]]:
    workerd = subprocess.check_output(
        ["node", "-p", "require('workerd').default"], cwd=PEERS, text=True
    ).strip()
    words = [
        workerd,
        "serve",
        "--experimental",
        str(PEERS / "workerd.capnp"),
        "--socket-addr=http=127.0.0.1:PORT",
    ]
    return listening(words, SCRIPT=script)


def origin_server() -> AbstractContextManager[tuple[int, int]]:
    return listening(["node", str(PEERS / "origin.mjs"), "PORT"])
