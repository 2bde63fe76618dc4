from tests.support.scripts import output_of, run_body

POST = 'discourse.getPost(discourse.createTopic({category_id: 1, title: "Hi", raw: "Hi", ...params}).post_id)'


def test_the_author_is_the_asker_else_the_bot_or_with_the_grant_the_system(host, community):
    def author(params=None, **more):
        return output_of(host, f"return {POST}.username", params, **more)

    assert author(context={"username": "carol"}) == "carol"
    assert author({"username": "CAROL"}, context={"user_id": community.carol.id}) == "carol"
    assert author() == community.forum.bot_username
    assert author(grants=["forum_admin"]) == "system"
    assert author(context={"username": "carol"}, grants=["forum_admin"]) == "carol"
    assert author({"username": "bob"}, context={"username": "carol"}, grants=["forum_admin"]) == "bob"


def test_a_newcomer_gets_an_ordinary_account_by_writing_for_real(host, built_in):
    output_of(host, f"return {POST}", context={"username": "dana"}, options={"simulate_writes": True})
    assert built_in.forum.user("dana") is None
    post = output_of(host, f"return {POST}", context={"username": "dana"})
    assert (post["username"], post["staff"]) == ("dana", False)


def test_a_live_site_opens_no_account(host, live):
    assert run_body(host, POST, context={"username": "dana"}).error.message.endswith("User not found: dana")


def test_what_needs_the_grant_is_refused_by_its_name(host, community):
    for call in (
        'search({search_query: "printer", with_private: true})',
        'filterTopics({q: "status:open", with_private: "t"})',
        'getPost(3, {as_username: "alice"})',
        f"getTopic(3, {{as_user_id: {community.alice.id}}})",
        'createPost({topic_id: 1, raw: "Hi", username: "system"})',
        'createStagedUser({email: "a@example.com", username: "ana"})',
        'editPost(1, "Mine")',
        "editTopic(1, {visible: false})",
        f'getCustomField("user", {community.alice.id}, "key")',
        f'setCustomField("user", {community.alice.id}, "key", "x")',
    ):
        error = run_body(host, f"discourse.{call}", context={"username": "carol"}).error
        assert error.kind == "permission" and "forum_admin" in error.message, call


def test_hidden_content_cannot_be_told_from_missing_content(host, community):
    output_of(host, 'discourse.setCustomField("topic", 3, "key", "x")', context={"username": "alice"})
    answers = output_of(
        host,
        """const failure = (call) => { try { call() } catch (error) { return error.message } };
        return [discourse.getPost(3), discourse.getTopic(2), discourse.getCustomField("topic", 3, "key"),
          failure(() => discourse.createPost({topic_id: 3, raw: "Hi"})),
          failure(() => discourse.editPost(3, "Hi")),
          failure(() => discourse.createTopic({category_id: 2, title: "Hi", raw: "Hi"})),
          failure(() => discourse.setCustomField("post", 3, "key", "x"))]""",
        context={"username": "carol"},
    )
    assert answers == [None] * 3 + [
        "Topic not found",
        "Post not found",
        "Category not found",
        "Post not found: 3",
    ]


def test_search_is_public_unless_it_asks_for_more(host, community):
    def count(options, **more):
        return output_of(
            host, "return discourse.search({search_query: 'printer', ...params}).rows.length", options, **more
        )

    assert count({}, context={"username": "alice"}) == count({}, grants=["forum_admin"]) == 1
    assert count({"with_private": True}, grants=["forum_admin"]) == 2
    assert count({"as_username": "carol"}, grants=["forum_admin"]) == 1
    assert count({"as_username": "alice"}, context={"username": "alice"}) == 2
    assert count({"as_username": "alice"}, context={"username": "alice", "post_id": 1}) == 1


def test_with_the_grant_the_named_author_still_needs_the_right(host, community):
    body = 'try { discourse.editPost(1, "Mine", {username: "carol"}) } catch (error) { return error.message }'
    assert output_of(host, body, grants=["forum_admin"]) == "Permission denied"


def test_an_edit_tells_a_public_reply_nothing_of_a_restricted_topic(host, community):
    def filing(call, **place):
        topic = output_of(host, f"return discourse.{call}.topic", context={"username": "bob", **place})
        return topic["category_name"], topic["tags"]

    assert filing('setTags(2, ["layoffs"])') == ("Team Room", ["layoffs"])
    assert filing("editTopic(2, {})", topic_id=1) == (None, [])
    assert filing('setTags(2, ["seen"], {append: true})', topic_id=1) == (None, ["seen"])
    assert filing("editTopic(2, {})", topic_id=2) == ("Team Room", ["layoffs", "seen"])
