import pytest

from tests.support.scripts import output_of
from toolhost.accounts.caller import CLI
from toolhost.admin.site import disconnect_forum
from toolhost.forum import SYSTEM_READER

EVERY_WRITE = """
const user = discourse.createStagedUser({email: "Ana@example.com", username: "ana"});
const topic = discourse.createTopic({category_name: "team-room", title: "By mail", raw: "Hi",
  username: "ana"});
return {
  user, topic,
  post: discourse.createPost({topic_id: topic.topic_id, raw: "*Thanks*", reply_to_post_number: 1}),
  edit: discourse.editPost(topic.post_id, "Hello", {edit_reason: "tone"}),
  moved: discourse.editTopic(1, {category: "Team Room", visible: false, tags: ["a"]}, {append: true}),
  tagged: discourse.setTags(1, ["b"]).topic.tags,
  chat: discourse.createChatMessage({channel_name: "General", message: "Done"}),
  field: discourse.setCustomField("topic", topic.topic_id, "state", "new"),
  read: discourse.getCustomField("topic", topic.topic_id, "state"),
};"""


@pytest.mark.parametrize("simulated", [False, True])
def test_every_write_answers_alike_when_real_and_when_simulated(host, community, simulated):
    out = output_of(host, EVERY_WRITE, grants=["forum_admin"], options={"simulate_writes": simulated})
    topic_id, post_id = out["topic"]["topic_id"], out["topic"]["post_id"]
    assert out["user"].pop("user_id") > 0 and out["post"].pop("post_id") > 0
    assert out["chat"].pop("message_id") > 0 and out["chat"].pop("created_at")
    assert out["moved"]["topic"].pop("visibility_reason_id") == (None if simulated else 3)
    filed = {"category_id": 2, "category_name": "Team Room", "category_slug": "team-room"}
    assert (out.pop("tagged"), out.pop("read")) == (["b"], "new")
    assert all(result.pop("success") is True for result in out.values())
    assert sorted(out["moved"]["topic"].pop("tags")) == ["a", "paper"]
    assert out == {
        "user": {"username": "ana", "email": "ana@example.com"},
        "topic": {
            "topic_id": topic_id,
            "post_id": post_id,
            "topic_slug": "by-mail",
            "topic_url": f"{community.forum.base_url}/t/by-mail/{topic_id}",
        },
        "post": {"post_number": 2, "cooked": "<p><em>Thanks</em></p>"},
        "edit": {"post_id": post_id},
        "moved": {"topic": {"id": 1, **filed, "visible": False}},
        "chat": {"message": "Done"},
        "field": {"key": "state", "value": "new"},
    }

    forum = community.forum
    traces = [
        forum.user("ana"),
        forum.topic(SYSTEM_READER, topic_id),
        forum.topic(SYSTEM_READER, 1).tags == ("b",),
        forum.chat_history(community.bob, 1, 5),
        host.services.forums.custom_fields.get(forum, "topic", topic_id, "state"),
    ]
    assert [bool(trace) for trace in traces] == [not simulated] * 5


def test_a_custom_field_keeps_its_value_until_null_removes_it(host, community):
    values = output_of(
        host,
        """return ["text", 0, false, {a: [1]}, null].map((value) => {
          discourse.setCustomField("post", "1", "key", value);
          return discourse.getCustomField("post", 1, "key");
        })""",
    )
    assert values == ["text", 0, False, {"a": [1]}, None]


def test_the_custom_fields_of_two_forums_stay_apart(host, built_in, live):
    output_of(host, 'discourse.setCustomField("topic", 1, "key", "live")')
    disconnect_forum(host, CLI)
    assert output_of(host, 'return discourse.getCustomField("topic", 1, "key")') is None
