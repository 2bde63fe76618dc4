"""Two copies of one folder, and one site."""

import shutil

import pytest

from tests.support.projects import DOUBLE, FOUR, command, commit, contents, tool, write
from toolhost.accounts.caller import CLI
from toolhost.admin import tools


def edited(folder, comment):
    return write(folder, tool(script=f"// {comment}\n{DOUBLE}"))


def push(folder, *options, status=0):
    return command("push", folder, "--yes", *options, status=status)


@pytest.fixture
def other(host, folder, tmp_path):
    commit(write(folder, tool("second")))
    push(folder)
    return shutil.copytree(folder, tmp_path / "other")


@pytest.mark.parametrize("is_committed", [True, False])
def test_a_push_does_not_undo_another_checkouts(host, folder, other, is_committed):
    edited(other, "Theirs")
    if is_committed:
        commit(other)
    push(other)
    assert "tools/double was pushed from another checkout" in push(folder, status=1)
    before = contents(edited(folder, "Mine"))
    push(folder, status=1)
    assert "both the folder and the site have changed" in command("pull", folder, status=1)
    assert contents(folder) == before
    assert "Theirs" in host.tools.get("double").spec.script
    push(folder, "--force")
    push(other, status=1)


def test_a_fresh_checkout_may_overwrite_what_its_history_pushed(host, other, tmp_path):
    commit(edited(other, "One"))
    push(other)
    commit(fresh := edited(shutil.copytree(other, tmp_path / "ci"), "Two"))
    push(fresh)
    assert "Two" in host.tools.get("double").spec.script


def test_a_checkout_neither_prunes_what_another_added_nor_restores_what_it_pruned(host, folder, other):
    shutil.rmtree(other / "tools/second")
    push(write(other, tool("third")), "--prune")
    told = push(folder, "--prune", status=1)
    assert "tools/third was pushed from another checkout" in told and "tools/second was deleted" in told
    command("pull", folder)
    assert "No changes" in push(folder, "--prune")


def test_a_pull_keeps_a_return_to_an_earlier_version(host, folder):
    push(write(folder, tool("second")))
    shutil.rmtree(folder / "tools/second")
    push(edited(folder, "A mistake"), "--prune")
    write(folder, tool() | tool("second"))
    assert command("pull", folder).startswith("Kept tools/double")
    assert "Pushed 3 changes" in push(folder)


def test_a_rollback_that_one_checkout_pulled_is_still_news_to_another(host, folder, tmp_path):
    push(folder)
    command("pull", folder)
    push(edited(folder, "A mistake"))
    tools.restore(host, CLI, host.tools.get("double").id, 1)
    command("pull", other := shutil.copytree(folder, tmp_path / "other"))
    assert "tools/double was changed on the site" in push(folder, status=1)
    before = contents(other)
    command("pull", other)
    assert contents(other) == before
    push(edited(other, "A fix"))


def test_two_folders_of_one_repository_have_not_seen_each_others_pushes(host, tmp_path):
    ours, theirs = edited(tmp_path / "repo/ours", "Ours"), edited(tmp_path / "repo/theirs", "Theirs")
    commit(write(theirs, tool("second")).parent)
    push(theirs)
    told = push(ours, "--prune", status=1)
    assert "double was pushed from another checkout" in told and "second was pushed from another" in told
    assert "Theirs" in host.tools.get("double").spec.script
    push(edited(shutil.copytree(theirs.parent, tmp_path / "ci") / "theirs", "Later"))


def test_a_commit_does_not_stand_for_files_that_git_ignores(host, folder, tmp_path):
    commit(write(folder, {".gitignore": "script.js\n"}))
    other = shutil.copytree(folder, tmp_path / "other")
    push(edited(other, "Theirs"))
    assert "tools/double was pushed from another checkout" in push(folder, status=1)


@pytest.mark.parametrize("verb", [["push", "-y"], ["pull"]])
@pytest.mark.parametrize("deleted", ["tools/second", "tools/second/tests"])
def test_a_pull_does_not_undo_a_deletion(host, other, tmp_path, verb, deleted):
    command(*verb, mine := other if "push" in verb else tmp_path / "new")
    shutil.rmtree(mine / deleted)
    for _ in range(2):
        assert command("pull", mine).startswith(f"Left out {deleted}")
        assert not (mine / deleted).exists()
    command("pull", restored := shutil.copytree(mine, tmp_path / "restored"), "--force")
    assert (restored / "tools/second/tests/four.json").exists()
    assert f"Delete {deleted}" in push(mine, "--prune")
    command("pull", mine)
    assert deleted not in (mine / ".toolhost/pulled.json").read_text()


@pytest.mark.parametrize("change", [{"tools/second/tests/more.json": FOUR}, tool("second", "//\n" + DOUBLE)])
def test_a_deleted_tool_comes_back_whole_if_the_site_has_changed_it(host, folder, other, change):
    command("pull", folder)
    shutil.rmtree(folder / "tools/second")
    push(write(other, change))
    assert "Created tools/second, which the folder had deleted while" in command("pull", folder)
    assert "No changes" in push(folder, "--prune")


def test_a_pull_fills_a_checkout_that_was_emptied(host, folder):
    push(folder)
    shutil.rmtree(folder / "tools")
    assert command("pull", folder) == "Created tools/double\nCreated tools/double/tests/four\n"
