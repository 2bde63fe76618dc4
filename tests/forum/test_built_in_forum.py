from concurrent.futures import ThreadPoolExecutor

import pytest

from toolhost.errors import ConflictError, ForumError, InvalidError, NotFoundError
from toolhost.forum import PUBLIC_READER, SYSTEM_READER, Author
from toolhost.forum.markup import cook


def test_a_new_site_has_a_category_and_a_channel(services):
    browser = services.forums.browser
    assert [category.name for category in browser.categories().items] == ["General"]
    assert [channel.title for channel in browser.channels().items] == ["general"]
    assert services.forums.setup.add_user("first").id == 1


@pytest.mark.parametrize(
    ("raw", "cooked"),
    [
        ("a\nb", "<p>a<br>\nb</p>"),
        ("![cat](upload://abc.png)", '<p><img src="/uploads/abc.png" alt="cat"></p>'),
        ("<b onclick=x()>hi</b><script>x()</script>", "<p><b>hi</b></p>"),
        ("[a](javascript:x())", "<p>[a](javascript:x())</p>"),
        ("`<i>` \0", "<p><code>&lt;i&gt;</code> \ufffd</p>"),
    ],
)
def test_markdown_is_cooked_into_safe_html(raw, cooked):
    assert cook(raw) == cooked


def test_writers_at_the_same_time_lose_nothing(built_in):
    forum, topic_id = built_in.forum, built_in.public.topic_id

    def write(number):
        forum.set_tags(built_in.alice, topic_id, [f"t{number}"], append=True)
        forum.edit_post(built_in.alice, built_in.public.id, f"Edit {number}")
        return forum.create_post(Author(forum.enrol("newcomer")), topic_id, "Hi").post_number

    with ThreadPoolExecutor(6) as pool:
        assert sorted(pool.map(write, range(12))) == list(range(2, 14))
    post = forum.post(PUBLIC_READER, built_in.public.id)
    assert (post.version, post.topic.posts_count, len(post.topic.tags)) == (13, 13, 13)


def test_a_whisper_leaves_no_trace_and_its_answers_are_whispers(built_in):
    before = built_in.forum.topic(PUBLIC_READER, built_in.public.topic_id)
    whisper = built_in.reply(built_in.mod, built_in.public, "Psst", whisper=True)
    answer = built_in.reply(built_in.root, built_in.public, "Yes", reply_to=whisper.post_number)
    assert built_in.forum.post(SYSTEM_READER, answer.id).whisper
    assert built_in.forum.topic(PUBLIC_READER, built_in.public.topic_id) == before
    with pytest.raises(ForumError, match="no post number 2"):
        built_in.reply(built_in.bob, built_in.public, "What?", reply_to=whisper.post_number)


def test_the_browser_pages_through_everything_with_earlier_texts(host, built_in):
    browser = host.services.forums.browser
    built_in.forum.edit_post(built_in.mod, built_in.public.id, "Tidied", "style")
    built_in.chat(built_in.bob, 1, "Hello")
    first = browser.topics(limit=2)
    topics = first.items + browser.topics(after=first.next).items
    assert [topic.title for topic in topics] == ["Printer password", "Printer budget", "Printer trouble"]
    assert [topic.title for topic in browser.topics(built_in.general.id).items] == ["Printer trouble"]
    assert [post.raw for post in browser.posts(built_in.public.topic_id).items] == ["Tidied"]
    (revision,) = browser.revisions(built_in.public.id).items
    assert (revision.raw, revision.editor, revision.edit_reason) == ("The printer **jams**.", "mod", "style")
    assert [user.username for user in browser.users(after="alice", limit=2).items] == ["bob", "carol"]
    assert [message.message for message in browser.messages(1).items] == ["Hello"]


def test_adding_a_user_again_keeps_the_account_and_adds_to_it(built_in):
    again = built_in.setup.add_user("ALICE", moderator=True, groups=["team"])
    assert again == built_in.alice.model_copy(update={"moderator": True, "groups": ("staff", "team")})


def test_setting_up_says_what_is_wrong(built_in):
    setup = built_in.setup
    for error, message, attempt in [
        (InvalidError, "ordinary account", lambda: setup.add_user("toolhost_bot", admin=True)),
        (ConflictError, "already has a category", lambda: setup.add_category("team-room")),
        (ConflictError, "already has a channel", lambda: setup.add_channel("General")),
        (NotFoundError, "no group teem", lambda: setup.add_category("New", groups=["teem"])),
        (NotFoundError, "no user zed", lambda: setup.add_private_message("alice", ["zed"], "Hi", "Hi")),
        (
            InvalidError,
            "only to: team",
            lambda: setup.add_category("New", parent="Team Room", groups=["staff"]),
        ),
        (ForumError, "Username must be", lambda: setup.add_user("two words")),
    ]:
        with pytest.raises(error, match=message):
            attempt()
