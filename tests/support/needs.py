"""Tests that need a program or a file which a user's machine may lack."""

import os
import shutil
from pathlib import Path

import pytest

SHARED = Path(__file__).parents[3] / "shared"


def missing(reason):
    """Skips on a user's machine. CI installs everything, so there it is a failure."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def program(name):
    return shutil.which(name) or missing(f"{name} is not on the PATH")


def shared_file(name):
    """Outside material that is kept beside the checkout, not in it."""
    if not (SHARED / name).exists():
        missing(f"../shared/{name} is not there")
    return SHARED / name
