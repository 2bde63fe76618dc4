"""The processes of one server. They share its session, also once they are orphans."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Process:
    pid: int
    parent: int
    group: int
    resident_mb: float
    descriptors: int


def processes_of(server):
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if os.getsid(int(folder.name)) != server.process.pid:
                continue
            state, parent, group, *rest = (folder / "stat").read_text().rpartition(")")[2].split()
            if state != "Z":
                resident_mb = int(rest[18]) * os.sysconf("SC_PAGE_SIZE") / 1e6
                descriptors = len(list((folder / "fd").iterdir()))
                found.append(Process(int(folder.name), int(parent), int(group), resident_mb, descriptors))
    return found


def workers_of(server):
    """A fork server leads a process group of its own, and its workers are the others in it."""
    return [each for each in processes_of(server) if each.group not in (each.pid, server.process.pid)]


def app_process_of(server):
    """The supervisor's child that answers requests."""
    children = [each for each in processes_of(server) if each.parent == server.process.pid]
    return max(children, key=lambda child: child.resident_mb)
