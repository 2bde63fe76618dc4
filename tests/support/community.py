"""A small community, on the built-in forum and on the stand-in for a live site."""

import pytest

from toolhost.forum import Author, Reader


class Community:
    """alice and bob are in `team`, carol is in no group, mod is a moderator and root an admin."""

    def __init__(self, forums, setup, seed):
        self._forums, self.setup, self._seed = forums, setup, seed
        setup.add_group("team")
        self.alice = setup.add_user("alice", name="Alice Ames", groups=["team"])
        self.bob = setup.add_user("bob", groups=["team"])
        self.carol = setup.add_user("carol")
        self.mod = setup.add_user("mod", moderator=True)
        self.root = setup.add_user("root", admin=True)
        self.general = seed.category(Reader(None), "General")
        self.team_room = setup.add_category("Team Room", groups=["team"])
        self.public = setup.add_topic(
            "alice", "General", "Printer trouble", "The printer **jams**.", ["paper"]
        )
        self.restricted = setup.add_topic("bob", "Team Room", "Printer budget", "A new printer costs 900.")
        self.message = setup.add_private_message("alice", ["bob"], "Printer password", "It is swordfish.")

    @property
    def forum(self):
        """The one under test."""
        return self._forums.current()

    def reply(self, user, topic, raw, **more):
        return self._seed.create_post(Author(user), topic.topic_id, raw, **more)

    def chat(self, user, channel_id, message, **more):
        return self._seed.create_chat_message(user, channel_id, message, **more)


@pytest.fixture
def built_in(host):
    forums = host.services.forums
    return Community(forums, forums.setup, forums.current())


@pytest.fixture
def live(host, stand_in):
    stand_in.connect(host.services)
    return Community(host.services.forums, stand_in.setup, stand_in.forum)


@pytest.fixture(params=["built_in", "live"])
def community(request):
    return request.getfixturevalue(request.param)
