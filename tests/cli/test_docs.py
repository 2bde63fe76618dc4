import json
import re

import pytest
from click.testing import CliRunner

from tests.support.embeddings import embeddings
from tests.support.pdfs import pdf_of, text_page
from tests.support.personas import store_persona
from tests.support.scripts import cli, store
from tests.support.web_server import Reply
from toolhost.cli.root import root


def docs(*args):
    return CliRunner().invoke(root, ["docs", *map(str, args)], catch_exceptions=False)


@pytest.fixture
def manual(host, web_server, tmp_path):
    store(host, "function invoke() {}")
    web_server.on("*", embeddings)
    chosen = docs("embeddings", "words", "--base-url", web_server.url)
    assert chosen.stdout == docs("embeddings").stdout == f"Embeddings come from words, at {web_server.url}.\n"
    (tmp_path / "manual.md").write_text("Wash your car.")
    return tmp_path / "manual.md"


def test_documents_are_added_listed_searched_and_removed_without_a_server(manual):
    assert docs("add", "probe", manual).stdout == "Indexed manual.md: 1 fragment.\n"
    assert docs("list", "probe").stdout.splitlines()[1].split() == ["manual.md", "14", "1", "ready"]
    assert docs("search", "probe", "automobile").stdout == "1. manual.md\n   Wash your car.\n\n"
    assert docs("remove", "probe", "manual.md", "other.md").exit_code == 1
    assert docs("remove", "probe", "manual.md").stdout == "Removed manual.md.\n"
    assert json.loads(docs("list", "probe", "--json").stdout) == []


def test_a_search_names_a_file_that_is_not_there(manual):
    docs("add", "probe", manual)
    found = docs("search", "probe", "automobile", "--file", "manual.md", "--file", "manuel.md")
    assert "Wash your car." in found.stdout
    assert "manuel.md" in found.stderr and "manual.md" not in found.stderr


@pytest.mark.slow
def test_add_waits_for_a_running_server(host, manual):
    host.services.jobs.start(host.services.index.handler)
    added = cli("docs", "add", "probe", manual)
    assert (added.returncode, added.stdout, added.stderr) == (0, "Indexed manual.md: 1 fragment.\n", "")


def test_a_bad_file_fails_the_command_but_not_the_other_files(manual):
    added = docs("add", "probe", manual.with_name("gone.txt"), manual)
    assert (added.exit_code, added.stdout) == (1, "Indexed manual.md: 1 fragment.\n")
    assert re.search(r"Cannot read \S*gone\.txt: No such file", added.stderr)
    assert docs("add", "probe", manual, manual.parent / "old" / manual.name).exit_code == 2


def test_resume_finishes_what_failed_and_a_new_model_reindexes(manual, web_server):
    web_server.on("*", Reply("No credit", 402))
    failed = docs("add", "probe", manual)
    assert failed.exit_code == 1
    assert "No credit" in failed.stderr
    assert "failed: The embedding model words failed" in docs("list", "probe").stdout
    web_server.on("*", embeddings)
    assert docs("resume").stdout == "Indexed manual.md: 1 fragment.\nEvery document is indexed.\n"
    assert "Indexed manual.md" in docs("embeddings", "other", "--base-url", web_server.url).stdout


def test_scanned_pages_among_others_are_named(host, manual):
    def picture(size):
        return f"q {size} 0 0 {size} 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q "

    file = manual.with_name("a.pdf")
    file.write_bytes(
        pdf_of(picture(50) + text_page("Cover"), picture(600), "", picture(600) + text_page("4"))
    )
    added = docs("add", "probe", file)
    assert added.exit_code == 0
    assert "Warning: a.pdf has scanned pages, which are not searchable: 2, 4." in added.stderr
    text = host.services.index.get_file(host.tools.get("probe").id, "a.pdf")
    assert text.startswith("Cover\n\n[Page 2 is a picture, and was not read.]")


def test_a_persona_is_named_as_a_tool_is(host, manual):
    for name in ("Support", "probe"):
        store_persona(host, name)
    for owner in (["Support"], ["--persona", "probe"]):
        assert docs("add", *owner, manual).stdout == "Indexed manual.md: 1 fragment.\n"
        assert "Wash your car." in docs("search", *owner, "automobile").stdout
    assert docs("list", "probe").stdout == ""
