import json
import shutil

import pytest

from tests.support.libraries import PRICE, tax
from tests.support.projects import DOUBLE, FOUR, command, commit, tool, write
from tests.support.scripts import store
from toolhost.accounts.caller import CLI
from toolhost.admin import tools
from toolhost.errors import OutdatedError
from toolhost.project import requests
from toolhost.project.folder import Folder
from toolhost.project.local import LocalSite

SCRIPT = "tools/double/script.js"
TRIPLE = DOUBLE.replace("2", "3")
ADDING = "function invoke(params) { return params.n + params.n }\n"
PERSONA = {"personas/helper/persona.yaml": "tools: [double]\n", "personas/helper/prompt.md": "Help."}


def push(folder, *options, status=0):
    return command("push", folder, "--yes", *options, status=status)


def digests(host):
    return LocalSite(host, CLI).state().digests


def edit_on_site(host, **fields):
    tools.update(host, CLI, "double", lambda spec: spec.changed(**fields))


def test_a_push_stores_what_differs_and_notes_the_commit(host, folder):
    first = commit(write(folder, PERSONA | {"lib/tax.ts": tax(19)}))
    assert "Pushed 4 changes. Tests: 1 passed, 0 failed." in push(folder)
    assert host.run("double", {"n": 4}).output == 8
    assert "No changes, 4 unchanged." in command("push", folder)
    assert "  script:\n    -function invoke(params) { return params.n * 2 }" in push(
        write(folder, {SCRIPT: ADDING})
    )
    versions = host.tools.versions(host.tools.get("double").id).items
    assert [each.git_commit for each in versions] == [f"{first}-dirty", first]
    assert host.personas.store.version("helper", 1).git_commit == first
    assert host.modules.libraries.version(1, 1).git_commit == first
    actions = [entry.action for entry in host.services.audit_log.list().items]
    assert actions[::-1] == [
        *("library.create", "tool.create", "test.create", "persona.create", "project.push"),
        *("tool.save", "project.push"),
    ]


def test_a_tests_name_that_no_database_takes_is_stored_once(host, folder):
    push(write(folder, tool(test=r'{"name": "a\u0000\ud800", "params": {"n": 2}, "expect": {"output": 4}}')))
    assert [test.name for test in host.tests.of(1)] == ["a\ufffd\ufffd"]
    assert "No changes" in push(folder)


def test_a_push_asks_first_and_a_diff_changes_nothing(host, folder):
    assert "Create tools/double\n" in command("diff", folder)
    command("diff", folder, "--exit-code", status=1)
    assert "pass --yes" in command("push", folder, status=1)
    command("push", folder, stdin="n\n", status=1)
    assert digests(host) == {}
    command("push", folder, stdin="y\n")
    command("diff", folder, "--exit-code")


def test_a_failing_test_stops_all_of_a_push(host, folder):
    push(folder)
    before = digests(host)
    write(folder, {SCRIPT: TRIPLE} | tool("added"))
    assert "FAIL double: four output (- expected, + got): -4 +6" in " ".join(push(folder, status=1).split())
    assert digests(host) == before
    push(folder, "--allow-failures")
    assert "despite 1 failing test" in host.services.audit_log.list().items[0].note


def test_a_script_that_cannot_be_loaded_is_never_stored(host, folder):
    write(folder, tool("broken", "\nimport 'lib/none'", test=None))
    assert "broken/script.js:2: There is no library lib/none" in push(folder, "--allow-failures", status=1)
    assert digests(host) == {}


def test_a_refusal_at_the_last_item_undoes_the_first(host, folder):
    daily = "tool_name: double\ntrigger: schedule\ncron: 0 9 * * *\nparams: {n: many}\n"
    write(folder, PERSONA | {"lib/tax.ts": tax(19), "automations/daily.yaml": daily})
    assert "Nothing was stored. automations/daily: Invalid arguments" in push(folder, status=1)
    assert digests(host) == {}
    assert host.services.audit_log.list().items == []


def test_a_library_is_tried_on_tools_that_do_not_change_and_can_change_with_them(host, folder):
    expecting = lambda number: json.dumps({"expect": {"output": number}})  # noqa: E731
    files = {"lib/z.ts": tax(19), "lib/tax.ts": "export * from 'lib/z'"}
    push(write(folder, files | tool("price", PRICE, test=expecting(119))))
    assert "FAIL  price: four" in push(write(folder, {"lib/z.ts": tax(7)}), status=1)
    push(write(folder, tool("price", PRICE, test=expecting(107))))
    assert host.run("price").output == 107


def test_a_test_from_production_stops_a_push_and_shows_no_data(host, folder):
    push(write(folder, tool(test=json.dumps({"params": {"n": 0}, "expect": {"output": 0}}))))
    run = host.run("double", {"n": 432_143_214_321}, source="rest")
    host.tests.keep(host.tools.get("double").id, run, author="ada", name="A user's")
    told = push(write(folder, {SCRIPT: TRIPLE}), "--prune", status=1)
    assert "FAIL  double: A user's (a test that only the site has)" in told
    assert "864286428642" not in told + push(folder, "--json", status=1)


def test_a_diff_and_a_tests_name_show_no_data_from_production(host, folder):
    push(write(folder, tool(test=None)))
    for name in ("", "Taken"):
        run = host.run("double", {"n": 4321}, source="rest")
        host.tests.keep(host.tools.get("double").id, run, author="ada", name=name)
    write(folder, {SCRIPT: TRIPLE, "tools/double/tests/Taken.json": FOUR})
    told = push(folder, "--force", status=1) + push(folder, "--force", "--json", status=1)
    assert "FAIL  double: The run of" in told and "Update tools/double/tests/Taken" in told
    assert ": 4321" not in told and "8642}" not in told


def test_a_test_that_the_folder_dropped_does_not_count(host, folder):
    push(folder)
    (folder / "tools/double/tests/four.json").unlink()
    assert "kept without --prune:\n  tools/double/tests/four" in push(write(folder, {SCRIPT: TRIPLE}))


def test_gains_come_first_and_lacks_last(host, folder):
    push(write(folder, tool(settings="requires_approval: true\nallowed_hosts: ['*.a.example']\n")))
    wider = (
        "grants: [forum_admin]\nallowed_hosts: [x.a.example, b.example]\nprivate_hosts: [10.0.0.1]\n"
        "secret_contracts: [{alias: key}]\nconnections: [crm]\nlimits: {heap_mb: 500}\n"
    )
    told = command("diff", write(folder, tool(settings=wider)))
    gains = [line.removeprefix("  tools/double ") for line in told.partition("\n\n")[0].splitlines()]
    assert gains == [
        *("Gains in rights:", "gets the grant forum_admin", "may reach the private host 10.0.0.1"),
        *("may reach b.example", "no longer needs approval", "asks for the secret key"),
        *("asks for the connection crm", f"has heap_mb raised from {host.settings.limits.heap_mb} to 500"),
    ]
    assert "secret set NAME --bind double:key" in told and "connection bind NAME double:crm" in told
    push(folder)
    host.services.vault.set("shop", "value-of-the-secret")
    host.services.vault.bind(host.tools.get("double").id, "key", "shop")
    assert "may reach every public host" in command("diff", write(folder, tool()))
    told = command("diff", write(folder, tool(settings=wider)))
    assert "double:key" not in told


def test_tags_approvers_personas_and_automations_gain_rights_too(host, folder):
    push(write(folder, tool(settings="requires_approval: true\n") | PERSONA))
    persona = "tools: [double]\ntool_tags: [shop]\ntool_mode: code\nallowed_groups: [everyone]\n"
    files = tool(settings="requires_approval: true\napprover: asker\ntags: [shop]\n") | {
        "personas/helper/persona.yaml": persona + "allow_topic_mentions: true\n",
        "automations/triage.yaml": "persona: helper\ntrigger: post_created\nreply: post\n",
    }
    changes = json.loads(command("diff", write(folder, files), "--json"))["changes"]
    assert [gain for change in changes for gain in change["gains"]] == [
        *("can be approved by whoever asks", "goes to each persona and key with the tag shop"),
        *("may call each tool with the tag shop", "runs code that the model writes"),
        *("answers the group everyone", "answers topic mentions"),
        *("sets off helper on post_created", "replies in public"),
    ]


def test_what_a_persona_or_a_tool_needs_must_be_there(host, folder):
    write(folder, tool(settings="uses: [other]\n") | PERSONA | {"personas/helper/persona.yaml": "model: big"})
    told = push(folder, status=1)
    assert "There is no tool other" in told and "The model big" in told


def test_new_tools_may_use_each_other(host, folder):
    push(write(folder, tool(settings="uses: [other]\n") | tool("other", settings="uses: [double]\n")))
    assert host.tools.used_by(host.tools.get("double").id, "other").spec.uses == ("double",)


def test_tools_that_use_each_other_are_pruned_together(host, folder):
    push(write(folder, tool("a", settings="uses: [b]\n") | tool("b", settings="uses: [a]\n")))
    for name in "ab":
        shutil.rmtree(folder / "tools" / name)
    push(folder, "--prune")
    assert sorted(digests(host)) == ["tools/double", "tools/double/tests/four"]


def test_a_built_in_tool_that_is_no_longer_narrowed_is_a_gain(host, folder):
    narrow = "tools: [{name: WebBrowser, options: {allowed_hosts: [a.example]}}]\nforum_username: guest\n"
    push(write(folder, PERSONA | {"personas/helper/persona.yaml": narrow}))
    write(folder, {"personas/helper/persona.yaml": "tools: [WebBrowser]\n"})
    (change,) = json.loads(command("diff", folder, "--json"))["changes"]
    assert change["gains"] == ["has another allowed_hosts for WebBrowser: none", "speaks as the site's bot"]


def test_an_edit_on_the_site_is_kept_until_this_folder_has_pulled_it(host, folder, tmp_path):
    push(folder)
    edit_on_site(host, description="Edited.")
    assert "tools/double was changed on the site" in push(folder, status=1)
    command("pull", tmp_path / "elsewhere")
    push(folder, status=1)
    command("pull", folder)
    push(write(folder, {SCRIPT: ADDING}))
    spec = host.tools.get("double").spec
    assert (spec.description, spec.script) == ("Edited.", ADDING)


def test_a_rollback_on_the_site_is_an_edit_though_the_folder_once_pulled_that_version(host, folder):
    push(folder)
    command("pull", folder)
    push(write(folder, {SCRIPT: ADDING}))
    tools.restore(host, CLI, host.tools.get("double").id, 1)
    push(folder, status=1)
    push(folder, "--force")
    assert host.tools.get("double").spec.script == ADDING


@pytest.mark.parametrize("edit", [tools.delete, lambda *args: tools.set_enabled(*args, False)])
def test_deleting_and_disabling_are_edits(host, folder, edit):
    push(folder)
    edit(host, CLI, host.tools.get("double").id)
    assert "has not pulled these edits" in push(folder, status=1)


def test_a_site_that_changes_after_the_plan_is_not_overwritten_even_by_force(host, folder):
    push(folder)
    site, read = LocalSite(host, CLI), Folder.read(write(folder, {SCRIPT: ADDING}))
    proposal = requests.proposal_of(read, site, prune=False)
    plan = site.plan(proposal)
    edit_on_site(host, description="Meanwhile.")
    with pytest.raises(OutdatedError):
        site.push(requests.push_of(read, proposal, plan, force=True, allow_failures=False))


def test_only_prune_deletes_and_only_what_the_folder_has_seen(host, folder, tmp_path):
    more = tool("price", PRICE, "name: Price\nuses: [double]\n", test=None) | {"lib/tax.ts": tax(19)}
    push(write(folder, PERSONA | more))
    smaller = write(tmp_path / "smaller", tool("cost", settings="name: Price\n"))
    store(host, DOUBLE, "by_hand")
    assert "tools/by_hand was made on the site" in push(smaller, "--prune", status=1)
    assert "already has the name 'Price'" in push(smaller, status=1)
    push(smaller, "--prune", "--force")
    assert sorted(digests(host)) == ["tools/cost", "tools/cost/tests/four"]


def test_a_library_that_is_still_imported_is_not_pruned(host, folder):
    push(write(folder, tool("price", PRICE, test=None) | {"lib/tax.ts": tax(19)}))
    (folder / "lib/tax.ts").unlink()
    assert "cannot be deleted while it is imported by price" in push(folder, "--prune", status=1)
    assert host.run("price").output == 119
