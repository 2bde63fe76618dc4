"""What git knows of a folder. Without git, or outside a repository, it knows nothing."""

import subprocess
from collections.abc import Iterable
from pathlib import Path


def commit_of(root: Path, files: Iterable[Path]) -> str | None:
    """It ends in -dirty if the folder differs from that commit, or git ignores one of `files`."""
    if (commit := _git(root, "rev-parse", "--verify", "HEAD")) is None:
        return None
    others = _git(root, "ls-files", "-z", "--others", "--exclude=node_modules") or ""
    is_left_out = not {root / name for name in others.split("\0")}.isdisjoint(files)
    return commit + ("-dirty" if is_left_out or _git(root, "status", "--porcelain", "--", ".") else "")


def history_of(root: Path) -> list[str]:
    return (_git(root, "rev-list", "HEAD", "--") or "").split()


def place_of(root: Path) -> str:
    """The folder's path in its repository."""
    return _git(root, "rev-parse", "--show-prefix") or ""


def has_committed(root: Path, files: Iterable[Path]) -> bool:
    """Whether overwriting them would lose nothing."""
    paths = [str(file.absolute()) for file in files]
    return _git(root, "status", "--porcelain", "--ignored", "--untracked-files=all", "--", *paths) == ""


def _git(root: Path, *arguments: str) -> str | None:
    command = ["git", "--literal-pathspecs", "-C", str(root), *arguments]
    try:
        ended = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", check=False)
    except OSError:
        return None
    return None if ended.returncode else ended.stdout.strip()
