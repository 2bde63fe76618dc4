import json
import re

import pytest

from tests.support.automations import bot_persona
from tests.support.discourse_stand_in.uploads import store_file
from tests.support.discourse_stand_in.webhooks import chat_delivery
from tests.support.pictures import opened, picture


@pytest.fixture
def seen(model):
    """The sizes of the images in the last request."""
    return lambda: [
        opened(data).size for data in re.findall(r"base64,([^\"]+)", json.dumps(model.requests[-1].json))
    ]


def upload(site, size=(40, 30)):
    return store_file(site.stand_in, "shot.png", picture(size=size))["short_url"]


def test_it_sees_images_only_if_it_is_set_to_and_shrinks_them(host, site, model, seen):
    bot_persona(host)
    model.will("1", "2")
    site.post(site.bob, site.public, f"@helper what is ![shot|400x300]({upload(site, (400, 300))})?")
    assert seen() == []
    vision = {"vision_enabled": True, "vision_max_pixels": 1200}
    host.personas.store.update("Support", lambda spec: spec.changed(**vision), author="test")
    site.stand_in.requests.clear()
    site.post(site.alice, site.public, "@helper and now?")
    assert (seen(), len(site.stand_in.requests)) == ([(40, 30)], 3 + 2)


def test_only_the_newest_are_fetched_and_a_broken_one_stops_nothing(host, site, model, seen):
    bot_persona(host, vision_enabled=True)
    model.will("Here.")
    for width in range(1, 8):
        site.reply(site.alice, site.public, f"![]({upload(site, (width, 1))})")
    broken = store_file(site.stand_in, "broken.png", b"no image")["short_url"]
    site.post(site.bob, site.public, f"@helper ![]({broken})")
    assert (seen(), site.answers(site.public)) == ([(width, 1) for width in range(4, 8)], ["Here."])
    assert f"{broken} cannot be shown" in json.dumps(model.requests[-1].json)


def test_a_chat_message_may_be_only_an_image(host, site, model, seen):
    bot_persona(host, vision_enabled=True)
    model.will("Red.")
    direct = site.setup.add_channel("Us", members=["alice", "helper"])
    message = site.chat(site.alice, direct.id, ".")
    site.stand_in.attachments[message.id] = [store_file(site.stand_in, "shot.png", picture())]
    site.deliver(chat_delivery(site.stand_in, message))
    assert (seen(), site.chat_answers(direct)) == ([(40, 30)], ["Red."])


@pytest.mark.parametrize(
    ("asker", "others", "is_shown"),
    [
        ("alice", [], True),
        ("alice", ["bob"], True),
        ("alice", ["carol"], False),
        ("carol", [], False),
        ("alice", None, False),
    ],
)
def test_a_secure_upload_is_shown_only_if_all_may_open_it(host, site, model, seen, asker, others, is_shown):
    bot_persona(host, vision_enabled=True)
    model.will("Here.")
    site.stand_in.secure_uploads[short_url := upload(site)] = site.restricted.id
    place = (
        site.public
        if others is None
        else site.setup.add_private_message(asker, ["helper", *others], "Hi", "Hi")
    )
    site.post(getattr(site, asker), place, f"@helper ![]({short_url})")
    assert (bool(seen()), site.answers(place)) == (is_shown, ["Here."])
