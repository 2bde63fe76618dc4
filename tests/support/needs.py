"""Tests that need a program or a file which a user's machine may lack."""

import shutil
from pathlib import Path

import pytest

SHARED = Path(__file__).parents[3] / "shared"


def missing(reason):
    """CI installs everything, and there a skip is a failure."""
    pytest.skip(reason)


def program(name):
    return shutil.which(name) or missing(f"{name} is not on the PATH")


def shared_file(name):
    """Outside material that is kept beside the checkout, not in it."""
    if not (SHARED / name).exists():
        missing(f"../shared/{name} is not there")
    return SHARED / name
