from playwright.sync_api import expect

from toolhost.forum import Reader


def add(page, section, noun, **fields):
    page.get_by_role("navigation", name="Forum").get_by_role("link", name=section).click()
    page.get_by_role("button", name=f"New {noun}").click()
    dialog = page.get_by_role("dialog")
    for name, value in fields.items():
        dialog.locator(f"[name={name}]").fill(value)
    dialog.get_by_role("button", name=f"Add the {noun}").click()
    return dialog


def test_users_groups_categories_topics_and_channels_are_made_in_the_panel(host, panel):
    page = panel.open("/admin/forum")
    add(page, "Users", "user", username="alice", name="Alice A.")
    expect(page.get_by_role("row", name="alice")).to_contain_text("Alice A.")

    panel.expect_refusal(404)
    dialog = add(page, "Groups", "group", name="Finance", members="@alice, nobody")
    expect(dialog.get_by_role("alert")).to_contain_text("no user nobody")
    dialog.get_by_label("Members").fill("@alice,")
    dialog.get_by_role("button", name="Add the group").click()
    expect(page.get_by_role("row", name="finance")).to_contain_text("1")

    add(page, "Categories", "category", name="Budget", groups="finance")
    expect(page.get_by_role("row", name="Budget")).to_contain_text("Restricted")
    add(page, "Chat", "channel", title="Numbers", category="Budget")
    expect(page.get_by_role("row", name="Numbers")).to_contain_text("Whoever can see Budget")
    add(
        page,
        "Topics",
        "topic",
        title="Plans",
        sender="alice",
        category="Budget",
        raw="A **zebra**.",
        tags="q1",
    )
    expect(page.locator(".prose strong")).to_have_text("zebra")

    forum = host.services.forums.current()
    readers = (Reader(None), Reader(forum.user("alice")))
    assert [len(forum.search(reader, "zebra tag:q1", 10)) for reader in readers] == [0, 1]
    panel.open("/admin/forum").get_by_role("button", name="New topic").click()
    panel.check_quality()


def test_a_filter_that_is_not_understood_is_a_hint(panel):
    page = panel.open("/admin/forum")
    for words in ("in:mess", "after:yes", "status:x"):
        page.get_by_label("Search posts").fill(words)
        expect(page.locator("#topics")).to_contain_text(f"{words} is not understood. It takes")
    expect(page.locator("#toasts")).to_be_empty()
    assert page.reload().status == 200
    assert panel.context.request.get(f"{panel.url}/admin/tools/contexts/post_id?q=in:mess").json() == []
