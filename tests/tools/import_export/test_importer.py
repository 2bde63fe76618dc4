import io
import json

import pytest

from tests.support.api import *  # noqa: F403
from tests.support.api import ok
from tests.support.embeddings import attach, use_endpoint
from tests.support.exports import entry_of, file_of, tool_file
from tests.support.panel_client import signed_in_client
from tests.support.personas import store_persona
from tests.support.scripts import cli, spec_of, store
from tests.support.signatures import NODE, SCRIPT
from toolhost.errors import ConflictError, InvalidError, ScriptSyntaxError
from toolhost.tools.import_export.importer import Importer, ImportOptions
from toolhost.tools.import_export.report import Imported


def imported(host, *files, write_persona=None, **options):
    importer = Importer(host.services.database, host.tools, host.services.settings.limits, write_persona)
    return importer.run(files, ImportOptions("test", **options)).items


def stored(host):
    return {tool.tool_name: tool.version for tool in host.tools.list().items}


def todo_for(host, body, **fields):
    (item,) = imported(host, tool_file(script=f"function invoke(p) {{\n{body}\n}}", **fields), preview=True)
    return {todo.kind: todo.message for todo in item.todo}


def test_an_imported_tool_runs_and_importing_it_again_changes_nothing(host):
    file = tool_file(parameters=[{"name": "n", "type": "number", "enum": ["1", "2"], "required": "true"}])
    assert [imported(host, file)[0].outcome for _ in range(2)] == ["created", "unchanged"]
    assert (host.run("echo", {"n": "2"}).output, stored(host)) == ({"n": 2}, {"echo": 1})


def test_one_clash_or_syntax_error_stops_all_files(host):
    imported(host, tool_file("z"))
    with pytest.raises(ConflictError, match=r"z already exists, and differs in: summary.*--force"):
        imported(host, tool_file("a"), tool_file("z", summary="New"))
    with pytest.raises(ScriptSyntaxError, match=r"file.json, tool b: .*line 1"):
        imported(host, tool_file("a"), tool_file("b", script="function ("))
    assert stored(host) == {"z": 1}


def test_force_makes_a_version_and_keeps_bindings_and_the_admins_settings(host):
    (item,) = imported(host, tool_file(secret_contracts=[{"alias": "key"}], rag_chunk_tokens=200))
    host.services.vault.set("shop", "a long value")
    host.services.vault.bind(item.id, "key", "shop")
    own = {"grants": ["forum_admin"], "limits": {"cpu_ms": 9000}, "private_hosts": ["10.0.0.1"]}
    own |= {"allowed_hosts": ["a.example"], "requires_approval": True}
    before = host.tools.update("echo", lambda spec: spec.changed(**own), author="ann")

    (item,) = imported(host, tool_file(script="2", toolhost={"allowed_hosts": ["b.example"]}), force=True)

    assert (item.outcome, item.version, [todo.kind for todo in item.todo]) == ("updated", 3, ["dropped"])
    assert host.tools.get("echo").spec == before.spec.changed(script="2")
    assert host.services.vault.bindings(item.id) == {"key": "shop"}


def test_force_keeps_documents_and_tests_and_lists_only_the_missing_documents(host, web_server):
    uploads = [{"original_filename": name} for name in ("kept.txt", "missing.txt")]
    (item,) = imported(host, tool_file(rag_uploads=uploads))
    use_endpoint(host.services.index, web_server)
    attach(host.services.index, item.id, "kept.txt", "Cats purr.")
    test = host.tests.keep(item.id, host.runs.get(host.run("echo").id), author="ada")

    script = "const invoke = () => index.search('kitten')[0].fragment"
    (item,) = imported(host, tool_file(script=script, rag_uploads=uploads), force=True)

    assert [todo.message.split()[:2] for todo in item.todo] == [["Upload", "missing.txt"]]
    assert host.run("echo").output == "Cats purr."
    assert not host.tests.run(host.tools.get("echo"), test.id).matches


def test_grants_limits_and_private_hosts_never_come_from_a_file(host):
    wishes = {"grants": ["forum_admin"], "limits": {"heap_mb": 500}, "private_hosts": ["10.0.0.0/8"]}
    (item,) = imported(host, tool_file(**wishes, toolhost=wishes))
    spec = host.tools.get("echo").spec
    assert (spec.grants, spec.limits.heap_mb, spec.private_hosts) == ((), None, ())
    assert [todo.message.partition("set echo ")[2] for todo in item.todo] == [
        "--grant forum_admin",
        "--heap-mb 500",
        "",
    ]
    assert 'private_hosts (["10.0.0.0/8"]) allows more' in item.todo[2].message


def test_settings_beside_the_script_apply(host):
    spec = spec_of(
        "const invoke = (p) => p.node",
        "echo",
        parameters=[{"name": "node", "type": "struct", "struct": "Node", "nullable": True}],
        structs=[NODE],
        returns={"type": "struct", "struct": "Node"},
        requires_approval=True,
        parallel_safe=True,
        allowed_hosts=["a.example"],
        loading_message="Echoing",
        limits={"http_requests": 1},
    )
    (item,) = imported(host, file_of(spec.model_dump(mode="json")))
    assert (host.tools.get("echo").spec, item.todo) == (spec, [])
    assert [change.field for change in item.changes] == ["requires_approval", "allowed_hosts", "limits"]


def test_a_setting_with_two_values_is_refused(host):
    with pytest.raises(InvalidError, match="requires_approval has another value under `toolhost`"):
        imported(host, tool_file(requires_approval=True, toolhost={"requires_approval": False}))


def test_every_key_that_is_left_out_is_reported(host):
    entry = entry_of(id=3, require_approval=True, blank=None, toolhost={"enabled": False})
    entry |= {"parameters": [{"name": "n", "example": 5}], "secret_contracts": [{"alias": "a", "host": "b"}]}
    (item,) = imported(host, file_of({"ai_tool": entry, "allowed_hosts": ["a.example"]}))
    assert [todo.message.partition(" was left out")[0] for todo in item.todo if todo.kind == "dropped"] == [
        "The key `allowed_hosts` beside `ai_tool`",
        "The key `require_approval`",
        "The key `enabled` under `toolhost`",
        "The key `example` of the parameter n",
        "The key `host` of a secret contract",
    ]


@pytest.mark.parametrize(
    ("key", "here", "in_file", "after"),
    [
        ("requires_approval", False, True, True),
        ("requires_approval", True, False, True),
        ("parallel_safe", True, False, False),
        ("parallel_safe", False, True, False),
        ("read_only", True, False, False),
        ("read_only", False, True, False),
        ("allowed_hosts", [], ["a.example"], ["a.example"]),
        ("allowed_hosts", ["a.example"], [], ["a.example"]),
        ("allowed_hosts", ["a.example"], ["b.example"], ["a.example"]),
        (
            "allowed_hosts",
            ["*.a.example:443", "c.example"],
            ["x.a.example", "b.example"],
            ["x.a.example:443"],
        ),
        ("allowed_hosts", ["x.a.example"], ["*.a.example"], ["x.a.example"]),
        ("private_hosts", ["10.0.0.0/8", "crm"], ["10.1.2.3", "192.168.0.1"], ["10.1.2.3"]),
        ("private_hosts", ["10.1.0.0/16"], ["10.0.0.0/8"], ["10.1.0.0/16"]),
        ("grants", ["forum_admin"], [], []),
        ("limits", {"cpu_ms": 9000}, {"cpu_ms": 5000, "heap_mb": 50}, {"cpu_ms": 5000}),
    ],
)
def test_force_takes_the_stricter_setting_and_the_preview_shows_it(host, key, here, in_file, after):
    imported(host, tool_file())
    before = host.tools.update("echo", lambda spec: spec.changed(**{key: here}), author="ann").spec
    (previewed,) = imported(host, tool_file(**{key: in_file}), preview=True)
    expected = ("unchanged", []) if after == here else ("clash", [key])
    assert (previewed.outcome, [change.field for change in previewed.changes]) == expected

    (item,) = imported(host, tool_file(**{key: in_file}), force=True)
    assert host.tools.get("echo").spec == before.changed(**{key: after})
    assert [key in todo.message for todo in item.todo] == ([] if after == in_file else [True])


def test_a_personas_settings_apply_where_they_are_stricter_and_the_rest_is_reported(host):
    store(host, SCRIPT, "echo")
    store_persona(host, allowed_groups=["staff", "sales"], allow_topic_mentions=True)
    agent = {"name": "Helper", "system_prompt": "Help.", "max_rounds": 2, "model": "big", "vision": True}
    agent |= {"allowed_groups": ["Sales"], "allow_topic_mentions": False, "allow_personal_messages": True}
    agent["tools"] = [{"name": "echo", "builtin": False, "options": {}, "forced": True}]
    options = ImportOptions("test", force=True)
    (item,) = host.personas.import_export.import_files([file_of({"agent": agent})], options).items
    changes = {change.field: change.diff for change in item.changes}
    assert '"forced": true' in changes.pop("tools")
    assert changes == {
        "max_rounds": "-12\n+2",
        "allowed_groups": '-["sales", "staff"]\n+["sales"]',
        "allow_topic_mentions": "-true\n+false",
    }
    dropped = [todo.message.split()[2] for todo in item.todo if todo.kind == "dropped"]
    assert dropped == ["`model`", "`vision`", "allow_personal_messages"]


@pytest.mark.slow
def test_the_preview_shows_the_change_on_the_command_line_over_rest_and_in_the_panel(
    host, app, admin, tmp_path
):
    imported(host, tool_file())
    (path := tmp_path / "echo.json").write_text(json.dumps(entry_of(requires_approval=True)))
    assert cli("import", path, "--preview").stdout.splitlines()[1:] == [
        "  requires_approval:",
        "    -false",
        "    +true",
    ]
    (item,) = ok(admin.post("/import?preview=true", content=path.read_bytes()))["items"]
    assert item["changes"] == [{"field": "requires_approval", "diff": "-false\n+true"}]
    page = signed_in_client(app).post(
        "/admin/tools/import", {"files": (io.BytesIO(path.read_bytes()), "a.json")}
    )
    assert 'data-change="requires_approval"' in page.text and '<pre class="added">+true</pre>' in page.text


def test_the_admin_can_add_a_grant_without_force(host):
    imported(host, tool_file())
    assert imported(host, tool_file(), grants=["edit_personas"])[0].outcome == "updated"
    assert host.tools.get("echo").spec.grants == ("edit_personas",)
    with pytest.raises(InvalidError, match="grants"):
        imported(host, tool_file(), grants=["root"])


def test_a_preview_reports_clashes_and_keeps_nothing(host):
    imported(host, tool_file("b"))
    items = imported(host, tool_file("a"), tool_file("b", summary="New"), preview=True)
    assert [(item.outcome, item.id is None) for item in items] == [("created", True), ("clash", False)]
    assert (stored(host), host.tools.get("b").spec.summary) == ({"b": 1}, "Echo")


def test_a_persona_is_written_in_the_transaction_of_its_tools(host):
    persona_file = file_of({"agent": {"name": "A"}, "custom_tools": [entry_of()]})

    def refuse(_session, _file, _options):
        raise InvalidError("no")

    def write(session, file, _options):
        tool = host.tools.find_in(session, "echo")
        return Imported(kind="persona", name=file.persona["name"], outcome="created", id=tool.id, version=1)

    with pytest.raises(InvalidError):
        imported(host, persona_file, write_persona=refuse)
    assert stored(host) == {}
    items = imported(host, persona_file, tool_file(rag_chunk_tokens=200), write_persona=write)
    assert [item.name for item in items] == ["echo", "A"]
    assert host.tools.get("echo").spec.rag_chunk_tokens == 200


def test_two_different_tools_of_one_name_are_refused_even_with_force(host):
    with pytest.raises(ConflictError, match="different tools named echo"):
        imported(host, tool_file(), tool_file(script="2"), force=True)


def test_the_report_lists_what_is_left_to_do(host):
    todo = todo_for(
        host,
        "llm.generate(index.search(p.q)); discourse.getCustomField('user', p.id, 'tier');",
        secret_contracts=[{"alias": "key"}],
        rag_uploads=[{"id": 1, "original_filename": "manual.pdf"}],
    )
    assert list(todo) == ["secret", "documents", "model", "custom_fields"]
    assert "--bind echo:key" in todo["secret"]
    assert "manual.pdf" in todo["documents"]
    assert "(tier)" in todo["custom_fields"]


@pytest.mark.parametrize(
    ("body", "grant"),
    [
        ("discourse.search({ with_private: true })", "forum_admin"),
        ("discourse.createPost({ raw: 'a', username: 'system' })", "forum_admin"),
        ("discourse.getPersona('A').update({})", "edit_personas"),
        ("discourse.search({ with_private: false })", None),
        ("discourse.createPost({ raw: 'a', username: context.username })", None),
        ("/**\n * discourse.updateAgent(name)\n */\n// discourse.createStagedUser()", None),
    ],
)
def test_the_report_names_the_grants_that_a_script_appears_to_need(host, body, grant):
    assert (todo_for(host, body).get("grant", "").partition("--grant ")[2] or None) == grant
