import json
import shutil

import pytest

from tests.support.embeddings import attach, use_endpoint
from tests.support.personas import store_body, store_persona
from tests.support.web_server import Reply
from toolhost import Toolhost
from toolhost.documents.owners import Owner
from toolhost.errors import ToolhostError
from toolhost.models.tokens import count_tokens
from toolhost.operations.backup import back_up, restore
from toolhost.settings import Settings
from toolhost.tools.import_export.files import ExportFile
from toolhost.tools.import_export.importer import ImportOptions

HOURS, REFUNDS = "The library opens at nine, and on Sundays at noon.", "A refund takes thirty days."


@pytest.fixture
def index(host, web_server):
    use_endpoint(host.services.index, web_server)
    return host.services.index


@pytest.fixture
def helper(host, index):
    owner = Owner("persona", store_persona(host, rag_conversation_chunks=1).id)
    attach(index, owner, "hours.txt", HOURS)
    attach(index, owner, "refunds.txt", f"[[metadata https://example.com/refunds]]{REFUNDS}")
    return owner


def sent(model):
    return [json.dumps(one) for one in model.requests[-1].json["messages"]]


def test_each_question_brings_its_excerpts_and_the_start_of_the_prompt_stays(host, model, helper):
    model.will("At nine.", "Thirty days.")
    reply = host.chat("Helper", "When does the library open?")
    first = sent(model)
    assert HOURS in first[-1] and REFUNDS not in "".join(first)
    host.chat("Helper", "How long does a refund take?", conversation=reply.conversation_id)
    second = sent(model)
    assert second[: len(first)] == first
    assert REFUNDS in second[-1] and "refunds.txt (https://example.com/refunds)" in second[-1]
    assert REFUNDS not in host.personas.conversations.get(reply.conversation_id).model_dump_json()


def test_a_follow_up_is_searched_with_the_question_before_it(host, model, index, helper):
    for number in range(5):
        attach(index, helper, f"{number}.txt", f"Why that is so, part {number}.")
    host.personas.store.update("Helper", lambda spec: spec.changed(rag_conversation_chunks=2), author="test")
    model.will("1", "2")
    reply = host.chat("Helper", "A refund takes thirty days?")
    host.chat("Helper", "Why?", conversation=reply.conversation_id)
    assert REFUNDS in sent(model)[-1]


def test_a_tool_and_a_persona_with_one_id_share_no_documents(host, model, index, helper):
    tool = store_body(host, "look", "return 1")
    assert tool.id == helper.id
    attach(index, tool.id, "hours.txt", "The library is haunted.")
    assert [hit.fragment for hit in index.search(tool.id, "library")] == ["The library is haunted."]
    assert {hit.fragment for hit in index.search(helper, "library")} == {HOURS, REFUNDS}
    store_persona(host, "Other")
    model.will("Hm.")
    host.chat("Other", "When does the library open?")
    assert "excerpt" not in "".join(sent(model))
    host.personas.store.delete("Helper")
    assert index.owners() == [Owner("tool", tool.id)]


def test_another_fragment_size_indexes_again(host, index, helper):
    sizes = {"rag_chunk_tokens": 5, "rag_chunk_overlap_tokens": 0}
    host.personas.store.update("Helper", lambda spec: spec.changed(**sizes), author="test")
    assert index.wait(helper, "hours.txt").total > 1


def test_excerpts_leave_room_in_a_small_window(host, model, index, helper):
    model.add_to(host.services, name="small", context_window=2000)
    attach(index, helper, "long.txt", "The library has many shelves. " * 2000)
    wide = {"rag_conversation_chunks": 50, "model": "small"}
    host.personas.store.update("Helper", lambda spec: spec.changed(**wide), author="test")
    model.will("Many.")
    assert host.chat("Helper", "How many shelves?").text == "Many."
    assert "many shelves. The" in sent(model)[-1] and count_tokens(sent(model)[-1]) < 1000


def test_it_does_not_answer_blind_when_the_search_fails(host, model, web_server, helper):
    web_server.on("/words/embeddings", lambda _: Reply({"error": "No."}, 400))
    with pytest.raises(ToolhostError):
        host.chat("Helper", "When?")
    assert not model.requests


def test_export_and_import_carry_the_settings_and_name_the_documents(host, index, helper):
    settings = {"rag_chunk_tokens": 200, "rag_conversation_chunks": 3, "vision_enabled": True}
    host.personas.store.update("Helper", lambda spec: spec.changed(**settings), author="test")
    document = host.export("Helper")
    document["agent"]["name"] = "Copy"
    (item,) = host.import_exports([ExportFile("copy.json", document)], ImportOptions("test")).items
    assert host.personas.store.get("Copy").spec.model_dump(include=set(settings)) == settings

    def asks_for_files():
        return any("Upload hours.txt, refunds.txt" in todo.message for todo in host.todo.all())

    assert asks_for_files()
    for filename in ("hours.txt", "refunds.txt"):
        attach(index, Owner("persona", item.id), filename, "Here.")
    assert not asks_for_files()


def test_a_backup_holds_them(host, helper, tmp_path, fork_servers):
    back_up(host.settings, tmp_path / "backup.zip")
    elsewhere = {"home": tmp_path / "new", "database_url": f"sqlite:///{tmp_path}/new.db"}
    shutil.copytree(host.settings.home, elsewhere["home"], ignore=shutil.ignore_patterns("*.db*"))
    restore(Settings.load(**elsewhere), tmp_path / "backup.zip")
    with Toolhost(fork_servers=fork_servers, **elsewhere) as restored:
        assert restored.services.index.search(helper, "refund", limit=1)[0].fragment == REFUNDS
