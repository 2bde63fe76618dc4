"""The processes of one server. They share its session, also once they are orphans."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit


@dataclass(frozen=True)
class Process:
    pid: int
    parent: int
    group: int
    resident_mb: float
    descriptors: int


def processes_of(server):
    return _processes(lambda _parent, session: session == server.process.pid)


def sql_processes_of(server):
    """Each holds a connection to a database, and has a session of its own."""
    parents = {each.pid for each in processes_of(server)}
    return _processes(lambda parent, session: parent in parents and session != server.process.pid)


def _processes(is_wanted):
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            state, parent, group, session, *rest = (folder / "stat").read_text().rpartition(")")[2].split()
            if state != "Z" and is_wanted(int(parent), int(session)):
                resident_mb = int(rest[17]) * os.sysconf("SC_PAGE_SIZE") / 1e6
                descriptors = len(list((folder / "fd").iterdir()))
                found.append(Process(int(folder.name), int(parent), int(group), resident_mb, descriptors))
    return found


def connections_to(*urls):
    """How many sockets some process holds to these loopback servers, whether or not they have hung up."""
    ports = tuple(f":{urlsplit(url).port:04X}" for url in urls)
    sockets = (line.split() for line in Path("/proc/net/tcp").read_text().splitlines()[1:])
    return len({each[9] for each in sockets if each[2].endswith(ports)} - {"0"})


def sqlite_descriptors_of(process):
    """SQLite keeps a closed connection's for the next, since closing it would drop the process's locks."""
    return sum(link.resolve().name == "toolhost.db" for link in Path(f"/proc/{process.pid}/fd").iterdir())


def workers_of(server):
    """A fork server leads a process group of its own, and its workers are the others in it."""
    return [each for each in processes_of(server) if each.group not in (each.pid, server.process.pid)]


def app_process_of(server):
    """The supervisor's child that answers requests."""
    children = [each for each in processes_of(server) if each.parent == server.process.pid]
    return max(children, key=lambda child: child.resident_mb)
