from tests.support.browser import *  # noqa: F403
from tests.support.discourse_stand_in.fixtures import stand_in  # noqa: F401
