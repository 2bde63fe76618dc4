import pytest

from tests.support.scripts import output_of, run_body
from toolhost.bindings.scope import TurnInfo


def test_the_last_custom_raw_counts_and_streamed_ones_show_at_once(host):
    previews = []
    body = "chain.streamCustomRaw('working'); chain.setCustomRaw('done'); return 1"
    run = run_body(host, body, options={"turn": TurnInfo(on_custom_raw=previews.append)})
    assert (previews, run.custom_raw, run.output) == (["working"], "done", 1)


@pytest.mark.parametrize("ending", ["chain.setCustomRaw(' ')", "throw 'failed'"])
def test_custom_raw_is_dropped_when_blank_or_when_the_run_fails(host, ending):
    assert run_body(host, f"chain.setCustomRaw('text'); {ending}").custom_raw is None


def test_context_has_every_key_and_knows_the_site(host):
    context = output_of(host, "return context", context={"username": "ann", "ours": 1})
    assert (context["username"], context["post_id"], context["ours"]) == ("ann", None, 1)
    assert (context["messages"], context["feature_name"], context["feature_context"]) == ([], "bot", {})
    assert context["site_title"] == host.services.site.get().title


def test_sleep_says_how_long_it_slept(host):
    assert output_of(host, "return sleep(2.9)") == {"slept": 2}


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("sleep(0)", "Sleep duration must be positive"),
        ("sleep()", "Sleep duration must be positive"),
        ("sleep(60001)", "Sleep duration cannot exceed 60000ms (1 minute)"),
        ("for (let i = 0; i < 31; i++) sleep(1)", "Tool made too many sleep calls"),
    ],
)
def test_sleep_has_discourses_limits(host, body, message):
    assert run_body(host, body).error.message == message
