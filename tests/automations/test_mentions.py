import pytest

from toolhost import Persona
from toolhost.automations.mentions import mentions, named_persona


@pytest.mark.parametrize(
    "raw",
    [
        "@helper",
        "Hi @HELPER, are you there?",
        "Ask @helper.",
        "(@helper)",
        "**@helper** look",
        "> a quote\n\n@helper why?",
        '[quote="bob, post:1, topic:2"]\nold\n[/quote]\n@helper why?',
        "`[quote]` is a tag, @helper",
        "```\ncode\n```\r\n@helper",
    ],
)
def test_a_mention_counts(raw):
    assert mentions(raw, "helper")


@pytest.mark.parametrize(
    "raw",
    [
        "helper",
        "@helpers @helper_2 @helper.bot @helper-two",
        "mail me@helper or see https://example.com/@helper",
        "`@helper`",
        "```\n@helper\n```",
        "text\n\n    @helper",
        "> @helper said",
        "<blockquote>@helper</blockquote> <code>@helper</code>",
        '[quote="bob"]\n[quote]\nx\n[/quote]\n@helper\n[/quote]',
        "[code]@helper[/code]",
        '[chat quote="bob;1"]\n@helper\n[/chat]',
        "[@helper](https://example.com)",
    ],
)
def test_other_names_code_quotes_and_links_do_not(raw):
    assert not mentions(raw, "helper")


@pytest.mark.parametrize(
    ("raw", "name"),
    [
        ("@helper billing: why?", "Billing"),
        ("Hi @helper, Billing EU: why?", "Billing EU"),
        ("Billing: why?", "Billing"),
        ("@helper billing is broken", None),
        ("> Billing: old\n\n@helper why?", None),
    ],
)
def test_a_name_and_a_colon_pick_a_persona(raw, name):
    personas = [Persona(name=one, system_prompt="Help.") for one in ("Billing", "Billing EU")]
    found = named_persona(raw, "helper", personas)
    assert (found and found.name) == name
