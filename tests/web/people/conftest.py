from tests.support.api import admin, client_with, model  # noqa: F401
from tests.support.browser import *  # noqa: F403
from tests.support.discourse_stand_in.fixtures import stand_in  # noqa: F401
from tests.web.people.forum_sign_in import forum  # noqa: F401
