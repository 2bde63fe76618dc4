import pytest

from tests.support.automations import bot_persona
from tests.support.endings import NOTICES, answer_with, ending_in
from tests.support.model_servers import call
from tests.support.personas import store_body
from tests.support.web_server import Reply
from toolhost.automations import bot, flood
from toolhost.models.usage.budgets import BudgetSpec


@pytest.fixture(autouse=True)
def no_waits(monkeypatch):
    monkeypatch.setattr(bot, "RETRY_WAITS", (0, 0))


def fail_once_after(site, path):
    """The forum does what is asked, and the answer is lost."""
    server = site.stand_in.server

    def answer(request):
        del server.routes[path]
        server.routes["*"](request)
        return Reply("Bad gateway", 502)

    server.on(path, answer)


def test_an_event_that_comes_again_after_its_job_is_forgotten_is_answered_once(host, site, model):
    bot_persona(host)
    model.will("Hello.")
    site.report(site.post(site.alice, site.public, "@helper hello"))
    assert (site.answers(site.public), len(model.requests)) == (["Hello."], 1)


def test_a_post_whose_receipt_was_lost_is_not_sent_again(host, site, model, errors):
    store_body(host, "look", "return 1")
    bot_persona(host, tools=["look"], show_thinking=True)
    model.will(call("look"), "Hello.")
    fail_once_after(site, "/posts.json")
    site.post(site.alice, site.public, "@helper hello")
    (answer,) = site.answers(site.public)
    assert answer.startswith("<details>") and answer.endswith("Hello.") and errors() == []


def test_nor_is_a_chat_message(host, site, model):
    bot_persona(host)
    model.will("Hello.")
    channel = site.setup.add_channel("Direct", members=["alice", "helper"])
    fail_once_after(site, f"/chat/{channel.id}.json")
    site.say(site.alice, channel, "hello")
    assert site.chat_answers(channel) == ["Hello."]


def test_another_reply_of_the_bots_account_is_not_taken_for_the_answer(host, site, model):
    bot_persona(host)

    def answer_then_fail(_body):
        site.reply(site.bot, site.public, "Thanks for posting.", reply_to=2)
        site.stand_in.next_replies.append(Reply("Down", 503))
        return "Hello."

    model.will(answer_then_fail)
    site.post(site.alice, site.public, "@helper hello")
    assert site.answers(site.public) == ["Thanks for posting.", "Hello."]


def test_a_forum_that_stays_down_is_logged(host, site, model, errors):
    bot_persona(host)
    site.stand_in.next_replies += [Reply("Down", 503)] * 3
    site.post(site.alice, site.public, "@helper hello")
    assert errors() == ["The answer is not on the forum. The forum answered with status 503."]


def test_an_answer_held_for_review_is_sent_once(host, site, model, errors):
    bot_persona(host)
    model.will("Hello.")
    site.stand_in.holds_posts = True
    site.post(site.alice, site.public, "@helper hello")
    assert [one.method for one in site.stand_in.requests].count("POST") == 1
    assert "review" in errors()[0]


@pytest.mark.parametrize("answer", [Reply({"error": {"message": "No credit left"}}, 400), " "])
def test_when_the_model_fails_the_asker_gets_one_apology_and_the_admin_the_cause(
    host, site, model, errors, answer
):
    bot_persona(host)
    model.will(answer, "Late.")
    asked = site.post(site.alice, site.public, "@helper hello")
    assert errors()[0].startswith("Support could not answer. ")
    site.report(asked)
    assert site.answers(site.public) == [bot.APOLOGY]


def test_a_missing_model_is_logged(host, site, errors):
    bot_persona(host)
    site.post(site.alice, site.public, "@helper hello")
    assert "model" in errors()[0]


def test_an_endless_exchange_with_another_program_is_broken_off(host, site, model, errors, monkeypatch):
    monkeypatch.setattr(flood, "MAX_PER_USER_AND_HOUR", 2)
    bot_persona(host)
    model.will("1", "2", "3")
    for user in (site.carol, site.carol, site.carol, site.bob):
        site.post(user, site.public, "@helper again")
    assert site.answers(site.public) == ["1", "2", "3"]
    assert "carol has set off the bot more than 2 times" in errors()[0]


@pytest.mark.parametrize("finish", ["length", "content_filter", "refusal"])
def test_an_answer_that_is_not_whole_says_so_on_the_forum(host, site, model, errors, finish):
    bot_persona(host)
    model.will(ending_in(finish))
    site.post(site.alice, site.public, "@helper hello")
    (answer,) = site.answers(site.public)
    words, notice = answer.split("\n\n")
    assert words == ("I cannot help." if finish == "refusal" else "Half a")
    assert NOTICES[finish] in notice and NOTICES[finish] in errors()[0]


def test_the_forum_gets_angle_brackets_as_text_and_no_reasoning(host, site, model):
    bot_persona(host)
    model.will(answer_with(reasoning_content="Hmm.", content="Use List<String>, as in `List<String> a`."))
    fail_once_after(site, "/posts.json")
    site.post(site.alice, site.public, "@helper hello")
    assert site.answers(site.public) == ["Use List&lt;String>, as in `List<String> a`."]


def test_a_user_whose_budget_is_spent_is_told_so(host, site, model):
    bot_persona(host)
    host.services.budgets.add(BudgetSpec(scope="user", subject="alice", tokens=0))
    site.post(site.alice, site.public, "@helper hello")
    (answer,) = site.answers(site.public)
    assert ("The user alice's daily budget for models is spent" in answer, model.requests) == (True, [])
