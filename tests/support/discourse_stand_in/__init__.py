"""Discourse's REST API on loopback. Add the `stand_in` fixture of `fixtures.py` to a conftest to use it."""

from tests.support.discourse_stand_in.server import DiscourseStandIn

__all__ = ["DiscourseStandIn"]
