import pytest

from tests.support.discourse_stand_in.discourse_ai import add_agent, add_tool
from tests.support.discourse_stand_in.uploads import store_file
from toolhost.accounts.caller import CLI
from toolhost.admin.forum_import import import_from_forum
from toolhost.admin.site import disconnect_forum
from toolhost.documents.owners import Owner
from toolhost.errors import ConflictError, ForumError, InvalidError, ScriptSyntaxError


@pytest.fixture
def site(live, stand_in):
    quote = add_tool(stand_in, "quote", rag_uploads=[store_file(stand_in, "rates.md", b"Five percent.")])
    add_agent(
        stand_in,
        "Loans",
        tools=[
            [quote, None, True],
            "WebBrowser",
            ["Categories", None, False],
            "ListTags",
            "Summarize",
            "custom-99",
        ],
        rag_uploads=[
            store_file(stand_in, "terms.txt", b"Thirty days."),
            store_file(stand_in, "scan.png", b"x"),
        ],
        rag_conversation_chunks=4,
        vision_enabled=True,
        allowed_group_ids=[3, 11],
        allow_topic_mentions=True,
        user_id=-1201,
        user={"id": -1201, "username": "Loans_bot"},
        default_llm_id=2,
        default_llm={"id": 2, "display_name": "Big Model"},
    )
    add_agent(stand_in, "Proofreader", id=-22, system=True, enabled=False)
    return stand_in


def messages(item):
    return "\n".join(todo.message for todo in item.todo)


def test_a_preview_reads_the_lists_and_stores_nothing(host, site):
    tool, persona = import_from_forum(host, CLI, preview=True).items
    assert (tool.name, persona.name, messages(tool)) == ("quote", "Loans", "The import fetches rates.md.")
    assert (len(site.requests), host.personas.store.all(), host.services.index.owners()) == (3, [], [])


@pytest.mark.parametrize("routes", ["ai-agents", "ai-personas"])
def test_tools_agents_and_documents_come_over_and_no_access_does(host, site, routes):
    site.ai_routes = routes
    tool, persona = import_from_forum(host, CLI).items
    spec = host.personas.store.get("Loans").spec
    assert [one.name for one in spec.tools] == [
        "quote",
        "WebBrowser",
        "ListCategories",
        "ListTags",
        "Summarize",
    ]
    assert (spec.tools[0].forced, spec.rag_conversation_chunks, spec.vision_enabled) == (True, 4, True)
    assert (spec.allowed_groups, spec.allow_topic_mentions, spec.forum_username) == (("staff",), False, None)
    index = host.services.index
    assert index.get_file(tool.id, "rates.md") == "Five percent."
    assert index.get_file(Owner("persona", persona.id), "terms.txt") == "Thirty days."
    for told in ("Big Model", "--account Loans_bot", "trust_level_1", "custom-99", "Upload scan.png"):
        assert told in messages(persona)
    assert "The key" not in messages(persona) and tool.todo == []
    actions = {entry.action for entry in host.services.audit_log.list().items}
    assert {"tool.import", "persona.import", "document.add"} <= actions
    assert {item.outcome for item in import_from_forum(host, CLI).items} == {"unchanged"}


def test_what_differs_needs_force(host, site):
    import_from_forum(host, CLI)
    site.ai_agents[0]["system_prompt"] = "Lend."
    with pytest.raises(ConflictError):
        import_from_forum(host, CLI)
    assert [item.outcome for item in import_from_forum(host, CLI, force=True).items] == [
        "unchanged",
        "updated",
    ]


def test_a_broken_tool_stops_all_until_it_is_skipped(host, site):
    site.ai_agents[0]["tools"].append(add_tool(site, "broken", "function ("))
    with pytest.raises(ScriptSyntaxError, match="broken"):
        import_from_forum(host, CLI)
    with pytest.raises(InvalidError, match="brokn"):
        import_from_forum(host, CLI, skip=["brokn"])
    assert "broken was skipped" in messages(import_from_forum(host, CLI, skip=["broken"]).items[-1])


def test_it_says_when_the_plugin_is_off_or_no_site_is_connected(host, site):
    site.ai_routes = None
    with pytest.raises(ForumError, match="discourse_ai_enabled"):
        import_from_forum(host, CLI)
    disconnect_forum(host, CLI)
    with pytest.raises(InvalidError, match="No Discourse site"):
        import_from_forum(host, CLI)


def test_an_agents_groups_are_named_and_one_that_is_gone_is_reported(host, live, stand_in):
    stand_in.listed_groups = {3: "équipe", 41: "lenders"}
    add_agent(stand_in, "Loans", allowed_group_ids=[3, 41, 77])
    (persona,) = import_from_forum(host, CLI).items
    assert "lenders" in messages(persona) and "no group with the id 77" in messages(persona)
    assert host.personas.store.get("Loans").spec.allowed_groups == ("staff",)
