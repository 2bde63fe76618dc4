"""An action and its audit entry are stored together, or neither is."""

import json
import threading
from contextlib import contextmanager, suppress

import pytest
from sqlalchemy import event, select, text
from sqlalchemy.exc import OperationalError

from tests.support.browser import PASSWORD
from tests.support.embeddings import use_endpoint
from tests.support.exports import file_for
from tests.support.scripts import key_caller, spec_of, store
from toolhost.accounts import admins, credentials
from toolhost.accounts.caller import CLI
from toolhost.accounts.keys import KeySpec
from toolhost.admin import (
    accounts,
    automations,
    documents,
    forum,
    imports,
    keys,
    models,
    personas,
    saved_tests,
    secrets,
    sessions,
    site,
    tools,
)
from toolhost.automations.spec import AutomationSpec
from toolhost.db.schema import all_tables
from toolhost.errors import DeniedError, OutdatedError, UnavailableError
from toolhost.models.spec import ModelSpec
from toolhost.personas.spec import Persona
from toolhost.tools.import_export.files import parse_export

SCRIPT = "function invoke() { return 1 }"
SPEC = spec_of(SCRIPT, secret_contracts=[{"alias": "key"}])
PERSONA = Persona(name="Helper", system_prompt="Help.")
MODEL = ModelSpec(name="small", provider="openai", model_id="gpt")
DAILY = AutomationSpec(name="Daily", tool_name="probe", trigger="schedule", cron="0 9 * * *")


@contextmanager
def failing_audit(host):
    def refuse(_connection, _cursor, statement, *_rest):
        if statement.startswith("INSERT INTO audit_log"):
            raise OperationalError(statement, {}, Exception("disk full"))

    event.listen(host.services.database.engine, "before_cursor_execute", refuse)
    try:
        yield
    finally:
        event.remove(host.services.database.engine, "before_cursor_execute", refuse)


def everything(host):
    """But for what an attempt leaves whatever comes of it."""
    tables = [table for table in all_tables().sorted_tables if table.name not in ("runs", "rate_windows")]
    with host.services.database.connect() as connection:
        return {table.name: sorted(map(repr, connection.execute(select(table)))) for table in tables}


def steps(host):
    """Each action, with the entries that it must leave."""
    yield ["admin.create"], accounts.create_first, "ada", PASSWORD
    yield ["admin.sign_in"], sessions.sign_in, "ada", PASSWORD, "127.0.0.1"
    yield ["admin.create"], accounts.create, CLI, "ben", PASSWORD, "read_only"
    yield ["admin.role"], accounts.set_role, CLI, "ben", "admin"
    yield ["admin.password"], accounts.set_password, CLI, "ben", PASSWORD * 2
    yield ["key.create"], keys.create, CLI, KeySpec(name="Shop")
    key_id = host.services.keys.list().items[0].id
    yield ["key.save"], keys.save, CLI, key_id, KeySpec(name="Till")
    yield ["key.hand_over"], keys.hand_over, CLI, key_id, "ben"
    yield ["key.create", "key.revoke", "key.take_over"], keys.replace, CLI, key_id
    yield ["key.revoke", "admin.delete"], accounts.delete, CLI, "ben"

    yield ["secret.set"], secrets.save, CLI, "shop", "sk-first-value"
    yield ["tool.create"], tools.save, CLI, SPEC
    tool_id = host.tools.get("probe").id
    yield ["tool.bind"], tools.bind, CLI, tool_id, "key", "shop"
    yield (
        ["tool.save"],
        tools.update,
        CLI,
        "probe",
        lambda spec: spec.changed(grants=["forum_admin"], summary="New"),
    )
    yield ["tool.restore"], tools.restore, CLI, tool_id, 1
    yield ["test.create"], saved_tests.keep, CLI, host.tools.get("probe"), host.run("probe").id
    test_id = host.tests.of(tool_id)[0].id
    yield ["test.accept"], saved_tests.accept, CLI, host.tools.get("probe"), test_id
    yield ["test.delete"], saved_tests.delete, CLI, host.tools.get("probe"), test_id
    yield ["document.add"], documents.add, CLI, tool_id, "a.txt", b"Some words"
    yield ["document.retry"], documents.retry, CLI, tool_id
    yield ["document.delete"], documents.delete, CLI, tool_id, "a.txt"

    yield ["automation.create"], automations.save, CLI, DAILY
    daily = host.automations.store.list().items[0].id
    yield ["automation.disable"], automations.set_enabled, CLI, daily, False
    yield ["automation.run"], automations.run_now, CLI, daily
    yield ["tool.disable"], tools.set_enabled, CLI, tool_id, False
    yield ["automation.refused"], automations.run_now, CLI, daily
    yield ["automation.delete"], automations.delete, CLI, daily
    yield ["tool.unbind"], tools.unbind, CLI, tool_id, "key"
    yield ["secret.delete"], secrets.delete, CLI, "shop"
    yield ["tool.delete"], tools.delete, CLI, tool_id
    yield (
        ["tool.import"],
        imports.import_exports,
        CLI,
        [parse_export(json.dumps(file_for(SPEC)).encode(), "a")],
    )

    yield ["model.create"], models.create, CLI, MODEL
    yield ["model.save"], models.save, CLI, MODEL.model_copy(update={"model_id": "other"})
    yield ["model.create"], models.create, CLI, MODEL.model_copy(update={"name": "large"})
    yield ["model.default"], models.make_default, CLI, "large"
    yield ["model.delete", "model.default"], models.delete, CLI, "large"
    yield ["persona.create"], personas.save, CLI, PERSONA
    yield ["persona.save"], personas.update, CLI, "Helper", lambda spec: spec.changed(enabled=False)
    yield ["persona.restore"], personas.restore, CLI, host.personas.store.get("Helper").id, 1
    yield ["persona.delete"], personas.delete, CLI, "Helper"
    yield ["site.save"], lambda host: site.save(host, CLI, title="Shop")
    yield ["forum.user"], forum.add_user, CLI, "sam"
    yield ["forum.group"], forum.add_group, CLI, "team", ["sam"]
    yield ["forum.category"], forum.add_category, CLI, "Help"
    yield (
        ["forum.topic"],
        forum.add_topic,
        CLI,
        "sam",
        "Help",
        "A title that is long",
        "A text that is long enough.",
    )
    yield ["forum.channel"], forum.add_channel, CLI, "Lounge"


def test_with_a_failing_audit_insert_no_action_stores_anything(host):
    log, _ = host.services.audit_log, host.services.vault
    for expected, action, *arguments in steps(host):
        before = everything(host)
        with failing_audit(host), pytest.raises(UnavailableError, match="disk full"):
            action(host, *arguments)
        assert everything(host) == before, expected

        action(host, *arguments)
        new = log.list(limit=1000).items[::-1][len(before["audit_log"]) :]
        assert [entry.action for entry in new] == expected


def test_a_version_that_was_rolled_back_is_not_remembered(host):
    tool = store(host, SCRIPT)
    with failing_audit(host), pytest.raises(UnavailableError):
        tools.update(host, CLI, "probe", lambda spec: spec.changed(grants=["forum_admin"]))
    host.tools.save(tool.spec.changed(summary="Harmless"), author="ada", tool_id=tool.id)
    assert host.tools.get("probe").spec.grants == ()


def test_only_an_admin_may_act(host):
    with pytest.raises(DeniedError):
        site.save(host, key_caller(), title="Mine")
    assert host.services.site.get().title != "Mine"


def test_slow_work_is_done_before_the_transaction_begins(host, web_server, monkeypatch):
    held = []

    def watch(owner, name):
        real = getattr(owner, name)

        def watched(*arguments):
            held.append(host.services.database.in_transaction)
            return real(*arguments)

        monkeypatch.setattr(owner, name, watched)

    use_endpoint(host.services.index, web_server)
    for owner, name in (host.tools, "check_syntax"), (admins, "hash_password"), (credentials, "is_password"):
        watch(owner, name)
    watch(host.services.index, "try_embedding_model")
    tools.save(host, CLI, SPEC)
    imports.import_exports(host, CLI, [parse_export(json.dumps(file_for(SPEC)).encode(), "a")])
    accounts.create(host, CLI, "ada", PASSWORD)
    accounts.set_password(host, CLI, "ada", PASSWORD)
    sessions.sign_in(host, "ada", PASSWORD, "127.0.0.1")
    documents.set_embedding_model(host, CLI, host.services.index.embedding_model())
    assert held == [False] * 6


def test_an_effect_waits_for_the_commit_and_a_rollback_drops_it(services):
    done, database = [], services.database
    with pytest.raises(ZeroDivisionError), database.transaction():
        database.after_commit(lambda: done.append("dropped"))
        raise ZeroDivisionError
    with database.transaction():
        with database.transaction():
            database.after_commit(lambda: done.append(database.in_transaction))
        assert done == []
    assert done == [False]


@pytest.mark.parametrize("way", ["write", "begin"])
def test_a_write_that_fails_within_a_transaction_undoes_only_itself(services, way):
    database = services.database
    add = text("INSERT INTO forum_own_writes (digest, created_at) VALUES (:digest, '2025-01-01')")
    with database.transaction():
        with getattr(database, way)() as writer:
            writer.execute(add, {"digest": "kept"})
        with pytest.raises(ZeroDivisionError), getattr(database, way)() as writer:
            writer.execute(add, {"digest": "undone"})
            raise ZeroDivisionError
    with database.connect() as connection:
        assert connection.scalars(text("SELECT digest FROM forum_own_writes")).all() == ["kept"]


def test_of_saves_that_began_at_one_version_only_one_wins(host):
    version, ready, winners = site.version(host.services.site.get()), threading.Barrier(6), []

    def save(title):
        ready.wait()
        with suppress(OutdatedError):
            winners.append(site.save(host, CLI, title=title, base_version=version).title)

    threads = [threading.Thread(target=save, args=[f"Title {number}"]) for number in range(6)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert winners == [host.services.site.get().title]
