import sys

from tests.support.api import admin, api, app, client_with, model  # noqa: F401
from tests.support.community import built_in  # noqa: F401

# These tests watch processes through /proc.
collect_ignore_glob = [] if sys.platform == "linux" else ["*.py"]
