"""What a member reaches of a live forum, on the chat page and over MCP."""

import httpx
import pytest

from tests.support.discourse_stand_in.uploads import store_file
from tests.support.model_servers import call
from tests.support.oauth_client import OAuthClient
from tests.support.panel_client import signed_in_client
from tests.support.personas import store_body, store_persona
from tests.support.pictures import as_base64, picture
from tests.web.chat.chatting import Member
from tests.web.people.forum_sign_in import link
from toolhost.accounts.caller import CLI
from toolhost.admin import conversations, members

PLANS = "Prices rise in May."
REFUSAL = "(write) => { try { write() } catch (error) { return error.message } }"


@pytest.fixture
def topic(forum):
    """In a category that Sam and the bot may read."""
    forum.setup.add_group("Board", ["sam", forum.bot_username])
    forum.setup.add_category("Plans", groups=["Board"])
    return forum.setup.add_topic("sam", "Plans", "Next year's prices", PLANS)


@pytest.fixture
def mia(app, forum):
    return Member(app, "mia")


def test_a_member_reads_as_a_visitor_until_they_have_signed_in_through_the_forum(host, model, mia, topic):
    store_body(host, "post", f"return discourse.getPost({topic.id})?.raw")
    store_persona(host, tools=["Read", "post"])

    def reads():
        model.will(call("read", topic_id=topic.topic_id), call("post"), "Done.")
        mia.id = ""
        mia.say("What are the plans?")
        return [PLANS in use.result for entry in mia.transcript.entries for use in entry.tool_uses]

    assert reads() == [False, False]
    link(mia.client)
    assert reads() == [True, True]


def test_a_member_with_no_forum_account_does_not_write_with_the_bots_rights(app, host, forum, mia):
    forum.setup.add_category("News")
    notice = forum.setup.add_topic(forum.bot_username, "News", "The rules of this forum", "Be kind to all.")
    forum.setup.add_channel("Staff", members=[forum.bot_username, "eve"])
    post = f"discourse.createPost({{topic_id: {notice.topic_id}, raw: 'A reply of some length.'}})"
    writes = [
        post,
        post.replace("raw:", f"username: '{forum.bot_username}', raw:"),
        f"discourse.editPost({notice.id}, 'There are no rules here.')",
        f"discourse.setTags({notice.topic_id}, ['void'])",
        "discourse.createTopic({category_name: 'News', title: 'An official notice', raw: 'From the bot.'})",
        "discourse.createChatMessage({channel_name: 'Staff', message: 'Hello'})",
        f"discourse.editTopic({notice.topic_id}, {{visible: false}})",
        f"discourse.setCustomField('post', {notice.id}, 'checked', true)",
        f"discourse.setCustomField('topic', {notice.topic_id}, 'checked', null)",
        "discourse.createStagedUser({email: 'new@example.com', username: 'newcomer'})",
    ]
    store_body(host, "write", f"return [{', '.join(f'() => {one}' for one in writes)}].map({REFUSAL})")
    store_body(host, "reply", f"return {post}.post_number")
    store_body(host, "granted", f"return {post}.post_number", grants=["forum_admin"])
    desk = OAuthClient(app).connect(mia.client)
    said = desk.send("tools/call", name="write").json["result"]["content"][0]["text"]
    assert said.count("not signed in through the forum") == len(writes)
    assert host.run("granted", context={"as_visitor": True}).output == 2
    link(mia.client)
    assert desk.send("tools/call", name="reply").json["result"]["content"][0]["text"] == "3"


def test_the_upload_of_a_member_with_no_forum_account_stays_off_the_forum(app, host, forum, mia):
    body = """const {short_url} = upload.create('a.txt', btoa(context.caller + Boolean(context.as_visitor)))
        return new TextDecoder().decode(upload.getBytes(short_url))"""
    store_body(host, "keep", body)
    store_body(host, "granted", body, grants=["forum_admin"])
    desk = OAuthClient(app).connect(mia.client)

    def went_to_the_forum():
        return host.services.uploads.list(limit=1).items[0].on_forum

    assert desk.send("tools/call", name="keep").json["result"]["content"][0]["text"] == "member:1true"
    assert not went_to_the_forum()
    for name, context in [("granted", {"as_visitor": True}), ("keep", {})]:
        assert host.run(name, context=context).error is None
        assert went_to_the_forum()


@pytest.mark.parametrize("login_required", [False, True])
def test_a_secure_image_is_only_for_a_member_who_may_open_it(app, host, forum, mia, topic, login_required):
    short_url = store_file(forum, "plan.png", picture())["short_url"]
    forum.secure_uploads[short_url], forum.login_required = topic.id, login_required
    store_body(host, "show", f"return ['{short_url}', upload.getBase64('{short_url}')]")
    desk = OAuthClient(app).connect(mia.client)

    def sees():
        text, *images = desk.send("tools/call", name="show").json["result"]["content"]
        on_page = mia.client.get(f"/chat/images/{short_url.removeprefix('upload://')}")
        return as_base64(picture())[:20] in text["text"], bool(images), on_page.status_code == 200

    assert sees() == (False, False, False)
    link(mia.client)
    assert sees() == (True, True, True)


def test_a_forums_fault_is_told_to_admins_and_not_in_an_images_place(host, forum, mia):
    name = store_file(forum, "plan.png", picture())["short_url"].removeprefix("upload://")
    host.services.vault.set("discourse_key", "a wrong key")
    answer = mia.client.get(f"/chat/images/{name}")
    assert (answer.status_code, "There is no such image." in answer.text) == (404, True)
    assert host.services.error_log.list().items[0].source == "chat"


@pytest.mark.parametrize(("meanwhile", "acts_as"), [("unlinked", "nobody"), ("renamed", "samuel")])
def test_a_call_that_waited_acts_as_who_its_member_is_by_then(host, model, forum, mia, meanwhile, acts_as):
    store_body(host, "who", "return context.username ?? 'nobody'", requires_approval=True)
    store_persona(host, tools=["who"])
    link(mia.client)
    model.will(call("who"), "Done.")
    mia.say("Who am I?")
    if meanwhile == "unlinked":
        members.unlink(host, CLI, 1)
    else:
        headers = {"Api-Key": forum.api_key, "Api-Username": "system"}
        url = f"{forum.url}/u/sam/preferences/username.json"
        httpx.put(url, json={"new_username": "samuel"}, headers=headers, trust_env=False).raise_for_status()
    list(conversations.decide(host, CLI, mia.id, mia.last_call.id, approved=True))
    assert mia.last_call.result == acts_as


def test_an_admin_who_has_linked_no_account_reads_as_the_bot(app, host, topic):
    store_body(host, "post", f"return discourse.getPost({topic.id})?.raw")
    desk = OAuthClient(app).connect(signed_in_client(app))
    assert PLANS in desk.send("tools/call", name="post").text
