import base64
import random
from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import select

from tests.support.model_servers import call
from tests.support.personas import store_body, store_persona
from toolhost.accounts.caller import PYTHON
from toolhost.admin import conversations
from toolhost.db.base import now
from toolhost.db.chunks import Texts, load_texts
from toolhost.db.conversations import ChunkRow
from toolhost.db.schema import all_tables
from toolhost.models.messages import Image, Message

HOOK = "function customContext() { return `Seen: ${context.messages.at(-1).content}` }"


def everything_stored(host):
    with host.services.database.connect() as connection:
        rows = [row for table in all_tables().sorted_tables for row in connection.execute(select(table))]
    return b"".join(cell if isinstance(cell, bytes) else str(cell).encode() for row in rows for cell in row)


def test_ten_times_the_turns_take_at_most_twelve_times_the_bytes(host, either_model):
    store_body(host, "note", "return 1", HOOK)
    store_persona(host, tools=["note"])
    sizes = [len(everything_stored(host))]
    for turn in range(1, 101):
        either_model.will(f"Answer number {turn}.")
        host.chat("Helper", f"Question number {turn}?", conversation="c")
        if turn in (10, 100):
            sizes.append(len(everything_stored(host)) - sizes[0])
    assert sizes[2] <= 12 * sizes[1]
    requests = host.personas.conversations.requests("c", limit=100).items
    assert [one.body.encode() for one in requests] == [sent.body for sent in either_model.requests]


def test_a_photo_is_stored_once_and_outlasts_the_requests_that_held_it(host, either_model):
    store_persona(host, system_prompt="A prompt of the day.")
    photo = Image(
        media_type="image/png", base64=base64.b64encode(random.Random(1).randbytes(30_000)).decode()
    )
    either_model.will("A cat", "Grey", "Yes")
    first = host.personas.chat("Helper", Message(role="user", content=["What is it?", photo]))
    for question in ("Colour?", "Sure?"):
        host.chat("Helper", question, conversation=first.conversation_id)
    assert photo.base64.encode() in either_model.requests[-1].body
    assert everything_stored(host).count(photo.base64.encode()) == 1

    host.personas.store.delete("Helper")
    assert host.personas.conversations.delete_requests_before(now(), lambda: None) == 3
    assert b"A prompt of the day." not in everything_stored(host)
    assert host.personas.conversations.get(first.conversation_id).entries[0].message.content[1] == photo


@pytest.mark.parametrize("way", ["deletion", "retention"])
def test_no_copy_of_a_removed_conversation_is_left(host, home, model, way):
    tool = store_body(
        host,
        "echo",
        "console.log(params.text); return params",
        HOOK,
        parameters=[{"name": "text", "type": "string"}],
    )
    store_persona(host, tools=["echo"])
    model.will(call("echo", text="my diagnosis"), "About my diagnosis")
    (run,) = host.chat("Helper", "Here is my diagnosis", conversation="c").tool_executions
    assert host.replays.run(host.runs.get(run.id), tool).matches
    assert host.runs.get(run.id).recording.context["messages"][0]["content"] == "Here is my diagnosis"
    unrelated = host.run("echo", {"text": "other"})

    if way == "deletion":
        conversations.delete(host, PYTHON, "c")
    else:
        host.personas.conversations.delete_before(now() + timedelta(seconds=1))
    assert b"diagnosis" not in everything_stored(host)
    assert [file.name for file in home.glob("toolhost.db*") if b"diagnosis" in file.read_bytes()] == []
    assert [one.id for one in host.history.search().items] == [unrelated.id]


def test_a_run_that_outlasts_its_conversation_leaves_no_copy(host, model):
    store_body(host, "slow", "return context.messages")
    store_persona(host, tools=["slow"])
    host.runs.listeners.append(lambda _run: host.personas.conversations.delete("c"))
    model.will(call("slow"))
    assert list(host.stream("Helper", "Here is my diagnosis", conversation="c"))[-1].type == "error"
    assert b"diagnosis" not in everything_stored(host)


PARTS = st.sampled_from(['{"a":1}', ",", ", ", "[", "]", "é😀", '"', "A" * 1024, "=", ""])


@settings(max_examples=40)
@given(st.lists(st.lists(PARTS, max_size=120).map("".join), min_size=1, max_size=3))
def test_any_text_reads_back_until_it_is_released_and_then_leaves_nothing(host, texts):
    with host.services.database.write() as session:
        stored = Texts(host.services.database, session, scope=1)
        roots = [stored.keep(text) for text in texts]
        for gone in range(len(texts)):
            kept = roots[gone:]
            assert [load_texts(session, 1, kept)[root] for root in kept] == texts[gone:]
            stored.release(kept[:1])
        assert session.scalars(select(ChunkRow.digest)).all() == []
