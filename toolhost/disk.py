"""Files that survive a crash and power loss."""

import os
import uuid
from pathlib import Path

PARTIAL = ".partial"
"""The suffix of a file while it is being written."""


def write_atomically(path: Path, data: bytes) -> None:
    """Makes its folder too."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(uuid.uuid4().hex + PARTIAL)
    try:
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
        # Or power loss could keep the record and lose the file's name.
        for folder in path.parents[:2]:
            sync_folder(folder)
    finally:
        partial.unlink(missing_ok=True)


def sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
