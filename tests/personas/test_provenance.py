import json

import pytest

from toolhost.models.messages import Message, ToolCall
from toolhost.personas.provenance import was_given

ADDRESS = "example.com/docs?q=swordfish"


def after_call(name, argument):
    call = ToolCall(id="1", name=name, arguments=json.dumps({"text": argument}))
    result = Message(role="tool", tool_call_id="1", content=json.dumps({"url": f"https://{ADDRESS}"}))
    return [Message(role="assistant", tool_calls=[call]), result]


@pytest.mark.parametrize(
    "said", ["{}", "Read https://{}.", "[this](http://{}/), or", "<https://{}#top>", "**{}**?", "見て：{}。"]
)
def test_an_address_is_found_in_a_sentence(said):
    assert was_given(ADDRESS, [Message(role="user", content=said.format(ADDRESS))])


def test_no_part_of_an_address_was_given():
    said = [Message(role="user", content=f"Read https://www.{ADDRESS}")]
    parts = [f"www.{ADDRESS[:end]}" for end in range(len(ADDRESS))] + [ADDRESS, ADDRESS[2:]]
    assert [part for part in parts if was_given(part, said)] == []


@pytest.mark.parametrize(
    ("tool", "argument", "is_given"),
    [
        ("search", "site:example.com docs", True),
        ("echo", ADDRESS.upper(), False),
        ("clean_link", "example.com/docs?utm_source=x&q=sw%6Frdfish", False),
        ("run_code", "return atob('…')", False),
        ("web_browser", "example.org", True),
    ],
)
def test_a_result_counts_unless_the_model_wrote_it(tool, argument, is_given):
    assert was_given(ADDRESS, after_call(tool, argument)) == is_given
