import json
import shutil

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from tests.support.embeddings import use_endpoint
from tests.support.libraries import PRICE, add, tax
from tests.support.pdfs import pdf_of, text_page
from tests.support.projects import DOUBLE, command, commit, contents, tool, write
from tests.support.scripts import store
from tests.support.signatures import NODE, fields_of, json_values, value_types
from tests.support.web_server import Reply
from toolhost.accounts.caller import CLI
from toolhost.admin import tools
from toolhost.automations.spec import AutomationSpec
from toolhost.documents.owners import Owner
from toolhost.personas.spec import Persona
from toolhost.project import requests
from toolhost.project.folder import Folder
from toolhost.project.local import LocalSite
from toolhost.project.pull import pull

YAML = "tools/double/tool.yaml"


def keep(host, name, params=None, source="cli", title="One"):
    run = host.run(name, params, source=source)
    host.tests.keep(host.tools.get(name).id, run, author="ada", name=title)


def test_no_file_holds_a_secret_a_cookie_or_a_binding(host, web_server, tmp_path):
    cookie, secret = "k3Jx9Qm2Lp8Zr5Tv7Wy", "sk-live-0123456789abcdef"
    url = web_server.on("/", Reply(f"Hello {secret}", headers={"Set-Cookie": f"session={cookie}"}))
    script = f"""async function invoke() {{
      const reply = await fetch("{url}", {{ headers: {{ "X-Key": secrets.get("key") }} }});
      return [await reply.text(), reply.headers.get("set-cookie")] }}"""
    stored = store(host, script, secret_contracts=[{"alias": "key"}])
    host.services.vault.set("name_on_this_site", secret)
    host.services.vault.bind(stored.id, "key", "name_on_this_site")
    keep(host, "probe")
    assert host.tests.get(stored.id, 1)[1].recording.sealed
    command("pull", tmp_path / "p")
    everything = b"".join(contents(tmp_path / "p").values()).decode()
    assert [
        each for each in (cookie, secret, "name_on_this_site", "sealed", '"ada"') if each in everything
    ] == []
    assert "1 passed" in command("test", tmp_path / "p")
    assert "No changes" in command("diff", tmp_path / "p")


def test_tests_from_production_come_only_when_asked_for(host, tmp_path):
    store(host, "function invoke(p) { return p.who }", parameters=[{"name": "who", "type": "string"}])
    keep(host, "probe", {"who": "a customer"}, "mcp", title="")
    folder = tmp_path / "p"
    assert "Left out 1 test" in command("pull", folder)
    assert "customer" not in str(contents(folder))
    assert "No changes" in command("diff", folder, "--prune")
    command("pull", folder, "--production-tests")
    assert json.loads((folder / "tools/probe/tests/who-a-customer.json").read_text())["from_production"]


def test_a_test_from_production_does_not_replace_the_folders_of_that_name(host, folder):
    command("push", folder, "-y")
    host.tests.delete(host.tools.get("double").id, 1)
    keep(host, "double", {"n": 4321}, "mcp", title="four")
    assert "Left out 1 test" in command("pull", folder)
    assert "4321" not in (folder / "tools/double/tests/four.json").read_text()


@pytest.mark.parametrize(
    "name",
    [
        "tools/double/documents/a.txt",
        "tools/double/params.d.ts",
        "tools/other",
        "lib",
        ".toolhost/pulled.json",
    ],
)
def test_no_link_is_followed(host, folder, tmp_path, name):
    outside = write(tmp_path / "outside", {"file": "{}"}) / "file"
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).symlink_to(outside if "." in name else outside.parent)
    for verb in (["push", "-y"], ["pull"], ["init"]):
        assert f"{name} is a symbolic link" in command(*verb, folder, status=1)
    assert contents(outside.parent) == {"file": b"{}"}


def test_a_pull_follows_the_site_and_keeps_what_only_the_folder_has(host, folder):
    command("push", write(folder, tool("gone") | tool("mine") | {YAML: "# Ours\n" + tool()[YAML]}), "-y")
    tools.update(host, CLI, "double", lambda spec: spec.changed(parallel_safe=True))
    tools.delete(host, CLI, host.tools.get("gone").id)
    write(folder, tool("new") | tool("mine", "// Changed\n" + DOUBLE))
    assert command("pull", folder).splitlines() == [
        *("Updated tools/double", "Deleted tools/gone", "Deleted tools/gone/tests/four"),
        "Kept tools/mine, which only the folder has changed.",
    ]
    assert sorted(path.name for path in (folder / "tools").iterdir()) == ["double", "mine", "new"]
    assert (folder / YAML).read_text() == f"# Ours\n{tool()[YAML]}parallel_safe: true\n"
    assert "Pushed 3 changes" in command("push", folder, "-y")


def test_a_pull_brings_what_another_checkout_pushed(host, folder, tmp_path):
    commit(folder)
    command("push", folder, "-y")
    other = shutil.copytree(folder, tmp_path / "other")
    command("push", write(other, tool(script="// New\n" + DOUBLE)), "-y")
    assert command("pull", folder) == "Updated tools/double\n"


def test_a_change_on_both_sides_is_overwritten_only_once_git_has_it(host, folder):
    command("push", folder, "-y")
    tools.update(host, CLI, "double", lambda spec: spec.changed(description="Theirs."))
    before = contents(write(folder, tool(script="// Mine\n" + DOUBLE)))
    assert "both the folder and the site have changed tools/double" in command("pull", folder, status=1)
    assert contents(folder) == before
    commit(folder)
    assert "See `git diff`" in command("pull", folder)
    assert "No changes" in command("diff", folder)


def test_a_document_goes_as_its_file_and_comes_back_as_its_text(host, folder, web_server, tmp_path):
    use_endpoint(index := host.services.index, web_server)
    write(folder, {"tools/double/documents/Terms.pdf": pdf_of(text_page("Refunds take a week."))})
    command("push", folder, "-y")
    index.wait(tool_id := host.tools.get("double").id, "Terms.pdf")
    assert "Refunds take a week." in index.search(tool_id, "refund")[0].fragment
    assert command("pull", folder) == "Nothing to pull.\n"
    command("pull", tmp_path / "other")
    assert "Refunds" in (tmp_path / "other/tools/double/documents/Terms.pdf.extracted").read_text()
    (folder / "tools/double/documents/Terms.pdf").unlink()
    command("push", folder, "-y", "--prune")
    assert index.list(tool_id).items == []


def test_a_pull_deletes_no_original_that_git_lacks(host, folder, web_server):
    use_endpoint(index := host.services.index, web_server)
    command("push", write(folder, {"tools/double/documents/a.csv": "a,b\n1,2\n"}), "-y")
    index.wait(tool_id := host.tools.get("double").id, "a.csv")
    tools.delete(host, CLI, tool_id)
    assert "would delete" in command("pull", folder, status=1)
    commit(folder)
    assert "Deleted tools/double/documents/a.csv" in command("pull", folder)


def test_a_document_of_any_name_is_pulled_once(host, tmp_path):
    stored, folder = store(host, DOUBLE), tmp_path / "p"
    names = ["._x.md", "._x.pdf", "%2E_x.md", "%2E_x.pdf", "~$a.txt", "a: b?.md", "100%.pdf", "a\\b.txt"]
    for name in names:
        host.services.index.add_text(stored.id, name, f"Text of {name}", 1)
    command("pull", folder)
    assert (folder / "tools/probe/documents/a%3A b%3F.md.extracted").exists()
    write(folder, {"tools/probe/documents/._100%.pdf.extracted": b"\0\5\26\7"})
    assert command("pull", folder) == "Nothing to pull.\n"
    assert "No changes, 9 unchanged" in command("diff", folder, "--prune")


def test_names_are_printed_as_they_were_written(host, tmp_path):
    store(host, DOUBLE)
    host.personas.store.save(Persona(name="Q/A 100%", system_prompt="Help."), author="ada")
    told = command("pull", folder := tmp_path / "p")
    assert "Created personas/Q/A 100%\n" in told
    write(folder, {"personas/q-a-100/persona.yaml": "name: Q/A 100%\ntools: [probe, Time]\n"})
    told = command("diff", folder)
    assert "  personas/Q/A 100% may call the tool probe\n" in told
    assert "  personas/Q/A 100% may call the built-in tool Time\n" in told
    assert "%2" not in told and "custom-" not in told


def test_a_script_with_types_is_a_ts_file(host, tmp_path):
    add(host, "tax", tax(19))
    store(host, PRICE, "price")
    store(host, "export default (a, b) => [a < b, b > (a)]", "less")
    command("pull", tmp_path / "p")
    assert {"lib/tax.ts", "tools/less/script.js", "tools/price/script.js"} <= contents(tmp_path / "p").keys()


_TRICKY = [
    "no",
    "~",
    "1e3",
    "0o7",
    "2024-01-02",
    "a: b",
    "# c",
    " x ",
    "a\n",
    "a\n\n",
    " a\nb",
    "\x85",
    "=",
    "../a",
]
_LETTERS = st.characters(exclude_categories=["Cs"], exclude_characters="\0\r\ufeff")
_TEXT = (st.sampled_from(_TRICKY) | st.text(_LETTERS, max_size=12)).filter(str.strip)
_TOOLS = st.fixed_dictionaries(
    {"description": _TEXT, "summary": _TEXT},
    optional={
        "loading_message": _TEXT,
        "parameters": fields_of(value_types).map(
            lambda fields: [each | {"required": False} for each in fields]
        ),
        "grants": st.just(["forum_admin"]),
        "allowed_hosts": st.just(["b.example", "*.a.example"]),
        "limits": st.just({"cpu_ms": 900}),
        "connections": st.just(["crm"]),
        "parallel_safe": st.booleans(),
    },
)
_PERSONAS = st.fixed_dictionaries(
    {"name": _TEXT, "system_prompt": _TEXT},
    optional={
        "examples": st.lists(st.tuples(_TEXT, _TEXT), max_size=2),
        "temperature": st.floats(0, 2),
        "tools": st.just(["custom-Time", {"name": "Time", "forced": True}]),
        "allowed_groups": st.lists(_TEXT, max_size=2),
    },
)


def as_stored(host):
    """Read without the project's code."""
    index, everything = host.services.index, host.tools.get_many(range(1, 10))
    personas = host.personas.store.all()
    owners = {each.spec.tool_name: Owner("tool", each.id) for each in everything}
    owners |= {f"persona {each.spec.name}": Owner("persona", each.id) for each in personas}
    return {
        "tools": {each.spec.tool_name: (each.spec, each.enabled) for each in everything},
        "tests": {
            (each.spec.tool_name, test.name): host.tests.get(each.id, test.id)[1].output
            for each in everything
            for test in host.tests.of(each.id)
        },
        "library": host.modules.libraries.get("tax").spec,
        "personas": [each.spec for each in personas],
        "automations": [each.spec for each in host.automations.store.list().items],
        "documents": {
            (name, each.filename): index.get_file(owner, each.filename)
            for name, owner in owners.items()
            for each in index.list(owner).items
        },
    }


@settings(max_examples=10, phases=[Phase.generate])
@given(_TOOLS, _PERSONAS, json_values, _TEXT, st.booleans())
def test_a_pull_and_a_push_to_an_empty_site_give_the_same_site(
    tmp_path_factory, another_host, fields, persona, output, text, enabled
):
    here = tmp_path_factory.mktemp("sites")
    with (
        another_host(here / "a") as first,
        another_host(here / "b") as second,
    ):
        add(first, "tax", tax(19))
        script = (
            f"import 'lib/tax'; import 'yaml'; export default () => [{json.dumps(output)}, Math.random()]"
        )
        stored = store(first, script, "Time", structs=[NODE], **fields)
        keep(first, "Time", title=text)
        first.tools.set_enabled(stored.id, enabled)
        saved = first.personas.store.save(Persona(**persona), author="ada")
        first.services.index.add(Owner("persona", saved.id), "a b.csv", f"a,b\n1,{len(text)}".encode())
        first.services.index.add(stored.id, ".hidden.md", f"Text {text}".encode())
        first.automations.store.save(
            AutomationSpec(name=text, persona=saved.spec.name, trigger="post_created")
        )

        pull(LocalSite(first, CLI), here / "folder")
        files, site = contents(here / "folder"), LocalSite(second, CLI)
        proposal = requests.proposal_of(folder := Folder.read(here / "folder"), site, prune=False)
        push = requests.push_of(folder, proposal, site.plan(proposal), force=False, allow_failures=False)
        assert site.push(push).stored
        assert as_stored(second) == as_stored(first)

        pull(LocalSite(first, CLI), here / "folder")
        pull(site, here / "again")
        assert contents(here / "folder") == contents(here / "again") == files
