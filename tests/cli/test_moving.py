"""From a site's agents to a persona that sorts its posts, on the command line."""

from click.testing import CliRunner

from tests.support.community import live  # noqa: F401
from tests.support.discourse_stand_in.discourse_ai import add_agent, add_tool
from tests.support.discourse_stand_in.fixtures import stand_in  # noqa: F401
from tests.support.model_servers import model  # noqa: F401
from toolhost.cli.root import root
from toolhost.forum import SYSTEM_READER


def run(line, exit_code=0):
    result = CliRunner().invoke(root, line, catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return result.output


def test_an_agent_is_imported_given_an_account_and_handed_a_post(live, stand_in, model):  # noqa: F811
    add_agent(stand_in, "Sorter", tools=[add_tool(stand_in, "tag")])
    live.setup.add_user("sorter_bot")
    assert "Would create persona Sorter" in run("import --from-forum --preview")
    assert "either" in run("import", 2)
    assert "Created tool tag" in run("import --from-forum")
    assert "no user" in run("persona set Sorter --account nobody", 1)
    run("persona set Sorter --account sorter_bot --vision --fragments 3")
    run("automation add sort --when topic_created --category General --persona Sorter --reply post")
    model.will("Hardware.")
    assert "sort: ok, in conversation" in run(f"automation run sort --post {live.public.id}")
    last = stand_in.forum.recent_posts(SYSTEM_READER, live.public.topic_id, 1)[0]
    assert (last.username, last.raw) == ("sorter_bot", "Hardware.")
    run("automation disable sort")
    assert run("automation list").splitlines()[1].split() == [
        "sort",
        "no",
        "topic_created",
        "persona",
        "Sorter",
        "ok",
    ]
    run("automation delete sort")
    assert "no automation" in run("automation enable sort", 1)
