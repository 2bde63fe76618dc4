from tests.support.scripts import output_of, run_body
from toolhost import Toolhost

MESSAGES = {
    "getPost(0)": "post_id must be a positive integer",
    "getPost(true)": "post_id must be a positive integer",
    "getTopic(1e30)": "topic_id must be a positive integer",
    'getTopicPost(1, "x")': "post_number must be a positive integer",
    "getPost(1, [])": "options must be an object",
    "getPost(1, {z: 1, a: 1})": "Unsupported option(s): a, z",
    'getPost(1, {as_username: "a", as_user_id: 1})': "as_username and as_user_id cannot be used together",
    'getPost(1, {as_username: " "})': "as_username must be a non-empty string",
    'getPost(1, {as_username: "system"})': "as_username must identify a user with a positive ID",
    'getPost(1, {as_username: "toolhost_bot"})': "as_username must identify a user with a positive ID",
    'getPost(1, {as_username: "zed"})': "User not found: zed",
    'getPost(1, {as_user_id: "1"})': "as_user_id must be a positive integer",
    "getTopicPosts(1, {limit: 1, post_numbers: [1]})": "limit and post_numbers cannot be used together",
    "getTopicPosts(1, {post_numbers: 1})": "post_numbers must be an array",
    "getTopicPosts(1, {post_numbers: Array(21).fill(1)})": "post_numbers cannot exceed 20 entries",
    "getTopicPosts(1, {post_numbers: [1.5]})": "post_numbers must contain positive integers",
    "filterTopics({})": "Missing required parameter: q",
    'filterTopics({q: "a", page: -1})': "page must be greater than or equal to 0",
    'filterTopics({q: "a", limit: 0})': "limit must be a positive integer",
    'search({with_private: "yes"})': "with_private must be a boolean",
    "search({with_private: false, as_user_id: 1})": (
        "with_private cannot be used with as_username or as_user_id"
    ),
    "search({max_results: 0})": "max_results must be a positive integer",
    "createTopic({})": "Missing required parameter: category_id or category_name",
    "createTopic({category_id: 1})": "Missing required parameter: title",
    'createTopic({category_id: 1, title: "a", raw: {}})': "raw must be a string",
    'createTopic({category_name: "x", title: "a", raw: "a"})': "Category not found",
    'createTopic({category_id: 1, title: "a", raw: "a", username: "zed"})': "User not found: zed",
    'createTopic({category_id: 1, title: "a".repeat(256), raw: "a"})': (
        "Failed to create topic: Title is limited to 255 characters; it has 256"
    ),
    "createPost({topic_id: 1})": "Missing required parameter: raw",
    'createPost({topic_id: 404, raw: "a"})': "Topic not found",
    'editPost(404, "a")': "Post not found",
    "editTopic(3, {category: 1})": "Cannot change category of private messages",
    'editTopic(1, {category: "x"})': "Category not found",
    'setTags(1, ["a".repeat(101)])': "Failed to apply tags",
    'createChatMessage({message: "a"})': "Missing required parameter: channel_name",
    'createChatMessage({channel_name: "x", message: "a"})': "Channel not found: x",
    'createStagedUser({email: "a@example.com", username: "alice"})': "User already exists",
    'createStagedUser({email: "a", username: "ana"})': "Failed to create staged user: Email is invalid",
    'getCustomField("group", 1, "a")': "Invalid type: group",
    'setCustomField("post", 1, "", "a")': "Key is required",
    'setCustomField("post", 1, "a".repeat(257), "a")': "Key too long (max 256 characters)",
    'setCustomField("post", 1, "a", "a".repeat(1025))': "Value too long (max 1024 characters)",
    'setCustomField("user", 404, "a", "a")': "User not found: 404",
}


def test_errors_have_discourses_words(host, built_in):
    caught = output_of(
        host,
        """return Object.fromEntries(params.calls.map((call) => {
          try { return [call, eval(`discourse.${call}`)] } catch (error) { return [call, error.message] }
        }))""",
        {"calls": list(MESSAGES)},
        grants=["forum_admin"],
    )
    assert caught == MESSAGES


def test_an_uncaught_failure_is_of_the_kind_forum(host):
    assert run_body(host, 'discourse.editPost(404, "a")').error.kind == "forum"


def test_a_change_that_edit_topic_does_not_make_is_warned_of(host, built_in):
    run = run_body(host, 'discourse.editTopic(1, {title: "New"})', context={"username": "alice"})
    assert [(line.level, line.message.endswith("not title.")) for line in run.logs] == [("warn", True)]


def test_text_that_no_database_takes_is_made_storable(host, community):
    body = r"""const made = discourse.createPost({topic_id: 1, raw: "a\0b\ud800"});
        return discourse.getPost(made.post_id).raw"""
    assert output_of(host, body) == "a\ufffdb\ufffd"


def test_forum_calls_are_counted(home, monkeypatch):
    monkeypatch.setenv("TOOLHOST_LIMITS_FORUM_CALLS", "3")
    with Toolhost() as host:
        run = run_body(host, "for (;;) discourse.getPost(1)")
    assert (run.error.kind, len(run.calls)) == ("limit", 4)
