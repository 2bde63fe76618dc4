import html
import random

import nh3
import pytest

from toolhost.forum.markup import cook
from toolhost.forum.stray_tags import escape_unknown_tags


def shown(text):
    return html.unescape(nh3.clean(cook(escape_unknown_tags(text)), tags=set())).strip()


@pytest.mark.parametrize(
    "text",
    [
        "Use List<String> or Map<K, List<V>>",
        "<order id>",
        "SELECT * FROM <table> WHERE <time> < 3",
        "Vec<U> and Box<B>",
        "<script>alert(1)</script>",
        "<?xml version='1.0'?> <!-- note -->",
    ],
)
def test_what_only_looks_like_a_tag_is_shown(text):
    assert shown(text) == text


@pytest.mark.parametrize(
    "text",
    [
        "`List<String>`",
        "```java\nList<String> names;\n```",
        "Code:\n\n    List<String> names;",
        "<https://example.org> <sam@example.org> [a](<some page>)",
        "<details><summary>More</summary>a<br>b</details>",
        r"\<order>",
    ],
)
def test_code_links_and_real_html_stay_as_they_are(text):
    assert escape_unknown_tags(text) == text


def test_any_mix_of_prose_and_code_shows_every_character():
    pieces = ["List<String>", "`List<String>`", "<order id>", "</Item>", "a < b", "word", "`<b>`"]
    chance = random.Random(7)
    for _ in range(100):
        text = " ".join(chance.choices(pieces, k=6))
        assert shown(text) == text.replace("`", "")
