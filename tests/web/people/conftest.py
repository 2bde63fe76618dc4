from tests.support.api import admin, client_with  # noqa: F401
from tests.support.browser import *  # noqa: F403
from tests.support.discourse_stand_in.fixtures import stand_in  # noqa: F401
