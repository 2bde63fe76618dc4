"""A client sends its whole chat with each request, and each request is a conversation."""

import base64
import random
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import func, select

from tests.personas.test_storage import HOOK, everything_stored
from tests.support.api import new_key
from tests.support.personas import store_body, store_persona
from toolhost.accounts.caller import PYTHON
from toolhost.db.base import now
from toolhost.db.conversations import AttachmentRow, ChunkRow, HistorySpanRow, MessageRow, TextRow
from toolhost.models.messages import Image, Message
from toolhost.personas.conversations import ConversationFilter
from toolhost.personas.options import ChatOptions

PHOTO = base64.b64encode(random.Random(1).randbytes(30_000)).decode()
WITH_PHOTO = [
    {"type": "text", "text": "Here is my diagnosis"},
    {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{PHOTO}"}},
]


class Chat:
    def __init__(self, app, model, key, **fields):
        self.messages, self.ids = [], []
        self._client, self._model, self._fields = app.test_client(), model, fields
        self._headers = {"Authorization": f"Bearer {key}"}

    def say(self, content, answer="I see.", system="Be brief."):
        self._model.will(answer)
        self.messages.append({"role": "user", "content": content})
        body = {"model": "Helper", "messages": [{"role": "system", "content": system}, *self.messages]}
        reply = self._client.post(
            "/v1/chat/completions", json=body | self._fields, headers=self._headers
        ).json
        self.messages.append(reply["choices"][0]["message"])
        self.ids.append(reply["id"].removeprefix("chatcmpl-"))


@pytest.fixture
def key(host):
    store_body(host, "note", "return 1", HOOK)
    store_persona(host, tools=["note"], allowed_groups=["everyone"])
    return new_key(host, name_user=True).key


def rows_left(host):
    with host.services.database.read() as session:
        tables = (AttachmentRow, ChunkRow, HistorySpanRow, MessageRow, TextRow)
        return sum(session.scalar(select(func.count()).select_from(table)) for table in tables)


def test_ten_times_the_turns_take_at_most_twelve_times_the_bytes(app, host, model, key):
    chat, sizes = Chat(app, model, key), [len(everything_stored(host))]
    for turn in range(1, 61):
        chat.say("Go on.", f"Answer number {turn}.", system=f"It is {turn} past ten.")
        if turn in (6, 60):
            sizes.append(len(everything_stored(host)) - sizes[0])
    assert sizes[2] <= 12 * sizes[1]
    conversations = host.personas.conversations
    said = [entry.message.text for entry in conversations.get(chat.ids[-1]).entries]
    assert said == ["It is 60 past ten.", *(message["content"] for message in chat.messages)]
    assert conversations.requests(chat.ids[-1]).items[0].body.encode() == model.requests[-1].body


@pytest.mark.parametrize("way", ["deletion", "retention"])
def test_a_photo_is_stored_once_and_goes_with_the_last_conversation_that_has_it(
    app, host, home, model, key, way
):
    chat, conversations = Chat(app, model, key), host.personas.conversations
    for content in (WITH_PHOTO, "Colour?", "Sure?"):
        chat.say(content)
    assert everything_stored(host).count(PHOTO.encode()) == 1

    for gone in chat.ids[:2]:
        conversations.delete(gone)
    conversations.delete_requests_before(now() + timedelta(seconds=1), lambda: None)
    (found,) = conversations.list(ConversationFilter(text="DIAGNOSIS")).items
    first = conversations.get(found.id).entries[1]
    assert (found.id, first.message.content[1].base64) == (chat.ids[2], PHOTO)
    assert host.services.attachments.get(found.id, first.attachments[0].id).read() == base64.b64decode(PHOTO)

    if way == "deletion":
        conversations.delete(found.id)
    else:
        conversations.delete_before(now() + timedelta(seconds=1))
    assert rows_left(host) == 0
    traces = (b"diagnosis", PHOTO[:100].encode(), base64.b64decode(PHOTO[:100]))
    files = [file for file in home.rglob("*") if file.is_file()]
    assert [file.name for file in files if any(trace in file.read_bytes() for trace in traces)] == []


def test_callers_and_their_users_share_nothing(app, host, model, key):
    chats = [
        Chat(app, model, key),
        Chat(app, model, key, context={"username": "ada"}),
        Chat(app, model, new_key(host).key),
    ]
    for chat in chats:
        chat.say(WITH_PHOTO)
        chat.say("Colour?")
    assert everything_stored(host).count(PHOTO.encode()) == 3
    with host.services.database.read() as session:
        assert len(session.scalars(select(MessageRow.id).filter_by(conversation_id=None)).all()) == 3 * 3


SAID = st.builds(Message, role=st.sampled_from(["system", "user"]), content=st.sampled_from("ab"))


@settings(max_examples=12)
@given(st.lists(st.tuples(st.lists(SAID, max_size=6), st.none() | st.integers(0, 3)), max_size=6))
def test_histories_that_fork_and_overlap_read_back_whichever_are_deleted(host, model, key, steps):
    conversations, kept = host.personas.conversations, []
    for history, gone in steps:
        events = host.personas.stream("Helper", "Hi", ChatOptions(caller=PYTHON, history=history))
        kept.append((next(events).conversation_id, history))
        events.close()
        if gone is not None:
            conversations.delete(kept.pop(gone % len(kept))[0])
        for conversation, brought in kept:
            assert [entry.message for entry in conversations.get(conversation).entries[:-1]] == brought
    for conversation, _ in kept:
        conversations.delete(conversation)
    assert rows_left(host) == 0


def test_turns_and_deletions_that_race_for_one_history_lose_nothing_and_leave_nothing(host, model, key):
    conversations = host.personas.conversations
    history = [Message(role="user", content=["Look.", Image(media_type="image/x-raw", base64=PHOTO)])]

    def begin_read_and_delete(_):
        events = host.personas.stream("Helper", "Hi", ChatOptions(caller=PYTHON, history=history))
        conversation = next(events).conversation_id
        events.close()
        brought = conversations.get(conversation).entries[0].message
        conversations.delete(conversation)
        return brought

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(begin_read_and_delete, range(16))) == history * 16
    assert rows_left(host) == 0
