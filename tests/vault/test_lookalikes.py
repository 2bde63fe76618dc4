import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from toolhost.vault.forms import MASK
from toolhost.vault.lookalikes import MAX_FOLLOWED, Lookalikes, lookalikes_in, may_hold_a_lookalike, restored


def having_seen(value):
    lookalikes = Lookalikes()
    lookalikes.note(value)
    return lookalikes


@pytest.mark.parametrize(
    "seen",
    [
        {"headers": {"Authorization": "Bearer tok/9f8e7d"}},
        {"headers": {"cookie": "lang=en-US; sid=tok/9f8e7d"}},
        {"set-cookie": ["a=1", "x=tok/9f8e7d; Path=/; HttpOnly"]},
        {"set-cookie": "a=1; Expires=Wed, 21 Oct 2026 07:28:00 GMT, session=tok/9f8e7d"},
        {"refreshToken": "tok/9f8e7d"},
        '{"token_type": "bearer", "access_token" : "tok\\/9f8e7d"}',
        json.dumps(json.dumps({"access_token": "tok/9f8e7d"})),
        '{"headers": {"Authorization": "Token tok/9f8e7d"}}',
        '["set-cookie","sid=tok/9f8e7d"]',
        "grant_type=refresh_token&refresh_token=tok%2F9f8e7d&scope=all",
        b'\xef\xbb\xbf{"access_token":"tok/9f8e7d"}',
    ],
)
def test_a_lookalike_is_hidden_where_it_stands_and_in_what_the_script_writes(seen):
    assert "9f8e7d" not in repr(Lookalikes().hide(seen))
    assert having_seen(seen).hide("got tok/9f8e7d") == f"got {MASK}"
    assert having_seen(seen).hide("got tok/9f8e7d", copies=False) == "got tok/9f8e7d"


def test_a_number_is_hidden_only_with_its_cookies_name():
    lookalikes = having_seen({"set-cookie": "author_id=48213377", "authorization": "120000"})
    assert lookalikes.hide("author_id=48213377 48213377 120000") == f"author_id={MASK} 48213377 120000"


@pytest.mark.parametrize(
    ("text", "hidden"),
    [
        ("http://a:b@c", f"http://a:{MASK}@c"),
        ('HTTPS://sam:p@ss "w:d@example.com/a@b', f"HTTPS://sam:{MASK}@example.com/a@b"),
        ('{"db": "postgresql://sam:it%27s@db/shop"}', f'{{"db": "postgresql://sam:{MASK}@db/shop"}}'),
        ("Clone https://ghp_4f9a8b7c6d5e4f3a@example.com/x", f"Clone https://{MASK}@example.com/x"),
        ("https://sk_live_4f9a8b7c6d5e:@example.com", f"https://{MASK}:@example.com"),
        ("ssh://git@example.com:22/x", None),
        ("https://example.com:8443/@sam?to=a:b@c", None),
        ("See https://example.com:8443 or write to sam@example.com", None),
    ],
)
def test_the_password_in_a_url_is_hidden(text, hidden):
    assert Lookalikes().hide(text) == (hidden or text)


def test_innocent_values_stay():
    cookies = "lang=en-US; ok=true; tz=America/New_York; PHPSESSID=deleted; seen=1798786432; ui=dark-mode"
    seen = {
        "Cookie": cookies,
        "Set-Cookie": "a=b; Domain=shop1.example.com",
        "Authorization": "Bearer undefined",
    }
    assert having_seen(seen).hide(seen) == seen


def test_a_server_cannot_make_a_run_follow_values_without_end():
    tokens = [f"token-{number:06}" for number in range(5 * MAX_FOLLOWED)]
    lookalikes = having_seen({"access_token": tokens})
    assert lookalikes.hide(tokens).count(MASK) == MAX_FOLLOWED
    assert set(lookalikes.hide({"access_token": tokens})["access_token"]) == {MASK}


@pytest.mark.parametrize("marker", ['"access_token":', '"Cookie":'])
def test_a_marker_before_endless_white_space_is_passed_over(marker):
    assert not having_seen(marker + " " * 1_000_000).seen_any


WORDS = ["access_token=", '"Cookie":"', "sid=", "tok9f8e7d", MASK, "RED", "ACTED", "; ", '"', "é", "\\/"]
texts = st.lists(st.sampled_from(WORDS)).map("".join)


@given(st.dictionaries(st.sampled_from(["cookie", "authorization", "a"]), texts | texts.map(str.encode)))
def test_hiding_can_be_undone_exactly(value):
    originals = []
    assert restored(having_seen(value).hide(value, originals=originals), iter(originals)) == value


def test_the_json_of_any_lookalike_gives_it_away():
    token = "a1b2c3d4e5f6g7h8i9"
    fields = {"Set-Cookie": f"sid={token}", "COOKIE": f"sid={token}", "Proxy_Authorization": token}
    fields |= dict.fromkeys(["accessToken", "refresh-token", "id_token", "ID_To-ken"], token)
    in_text = [f"access_token={token}", f"refreshToken={token}", f'["Authorization", "Bearer {token}"]']
    in_text += [f"At postgres://ada:{token}@db/shop", f"See https://{token}@example.com/ for it."]
    for value in (*({name: text} for name, text in fields.items()), *in_text):
        assert list(lookalikes_in(value)) == [token] and may_hold_a_lookalike(json.dumps(value))
    assert not may_hold_a_lookalike(json.dumps({"author": "Ada", "tokens": 7}))
