"""Discourse's REST API on loopback. Add the `stand_in` fixture of `fixtures.py` to a conftest to use it.

Beside each rule is the file of github.com/discourse/discourse that it was read in. Paths that begin with
`chat:` are below plugins/chat/.
"""

from tests.support.discourse_stand_in.server import DiscourseStandIn

__all__ = ["DiscourseStandIn"]
