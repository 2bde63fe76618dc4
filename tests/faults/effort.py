"""`make test-all` runs each fault test small; `make soak` runs it in full, and prints its figure."""

import os

import pytest

IS_FULL = os.environ.get("SOAK") == "full"

full_only = pytest.mark.soak


def sized(quick, full):
    return full if IS_FULL else quick


def figure(text):
    if IS_FULL:
        print(f"\n  {text}")
