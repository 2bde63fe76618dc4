from tests.support.api import *  # noqa: F403
