from collections import Counter
from datetime import timedelta

import pytest
from sqlalchemy import func, select, update

from tests.support.model_servers import OpenAIServer
from tests.support.personas import store_body, store_persona
from toolhost import Context
from toolhost.automations.events import OtherEvent
from toolhost.db.base import now
from toolhost.db.conversations import ConversationRow, MessageRow
from toolhost.db.storage import StorageEntryRow
from toolhost.errors import NotFoundError, UnavailableError
from toolhost.jobs import Handler
from toolhost.operations.housekeeping import Housekeeping
from toolhost.uploads import NewFile

pytestmark = pytest.mark.slow


@pytest.fixture
def sweep(host):
    host.services.jobs.start(Handler("idle", print))
    return lambda days: Housekeeping(host).delete_old_records(now() + timedelta(days=days), lambda: None)


def test_old_records_go_and_what_people_wrote_stays(host, sweep):
    tool = store_body(host, "probe", "storage.set('kept', 1); return 1")
    run = host.run("probe")
    host.tests.keep(tool.id, run, author="test")
    host.services.error_log.record("hook", "probe", "It failed.")
    host.services.audit_log.record("ada", "tool.save", "probe")
    host.automations.deliveries.add_other(OtherEvent("ping", "It works."), "ignored")
    upload = host.services.uploads.create(NewFile("a.txt", b"kept"), Context())
    store_persona(host)
    with OpenAIServer() as model:
        model.add_to(host.services)
        model.will("Hello.")
        conversation = host.chat("Helper", "Hi").conversation_id

    assert not any(sweep(29).values())
    assert +Counter(sweep(31)) == {"runs": 1, "model_requests": 1, "errors": 1, "webhook_deliveries": 1}
    assert sweep(366)["audit_entries"] == 1

    with pytest.raises(NotFoundError):
        host.runs.get(run.id)
    assert host.services.uploads.stored(upload.short_url).data == b"kept"
    assert host.tests.run_all(tool).passed == 1
    assert "Hello." in host.personas.conversations.get(conversation).model_dump_json()
    with host.services.database.read() as session:
        assert session.scalar(select(func.count()).select_from(StorageEntryRow)) == 1


def test_the_setting_decides_how_long_runs_are_kept(host, sweep):
    host.settings.retention_days = 2
    store_body(host, "probe", "return 1")
    host.run("probe")
    assert (sweep(1)["runs"], sweep(3)["runs"]) == (0, 1)


def test_conversations_and_uploads_expire_by_their_own_settings(host, sweep):
    host.settings.conversation_retention_days, host.settings.upload_retention_days = 10, 20
    host.services.uploads.create(NewFile("a.txt", b"old"), Context())
    store_persona(host)
    with OpenAIServer() as model:
        model.add_to(host.services)
        model.will("One.", "Two.", "Three.")
        for conversation in ("idle", "active"):
            host.chat("Helper", "Hi", conversation=conversation)
        with host.services.database.write() as session:
            long_ago = now() - timedelta(days=11)
            session.execute(update(ConversationRow).values(created_at=long_ago, updated_at=long_ago))
        host.chat("Helper", "Again", conversation="active")

    assert +Counter(sweep(0)) == {"conversations": 1}
    assert [one.id for one in host.personas.conversations.list().items] == ["active"]
    assert +Counter(sweep(19)) == {"conversations": 1}
    assert +Counter(sweep(21)) == {"uploads": 1}
    with host.services.database.read() as session:
        assert session.scalar(select(func.count()).select_from(MessageRow)) == 0


def test_uploads_that_the_store_will_not_delete_wait_for_the_next_sweep(host, sweep, monkeypatch, caplog):
    def refuse(_sha1):
        raise UnavailableError("Access denied")

    host.settings.upload_retention_days = 1
    host.services.uploads.create(NewFile("a.txt", b"old"), Context())
    with monkeypatch.context() as patch:
        patch.setattr(host.services.uploads.files, "remove", refuse)
        sweep(2)
    assert "tries each hour to remove it. Access denied" in caplog.text
    assert list(host.services.uploads.files.walk())
    sweep(2)
    assert not list(host.services.uploads.files.walk())
