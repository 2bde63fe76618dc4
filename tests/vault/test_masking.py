import base64
import html
import json
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

from toolhost.vault.masking import MASK, MAX_LEARNED, Masker

SECRET = 'p@ss/w+rd <&> "é" it\'s~9'
secret_values = st.text(st.characters(codec="utf-8"), min_size=8, max_size=60)


def knowing(*values):
    masker = Masker()
    for value in values:
        masker.add(value)
    return masker


@pytest.mark.parametrize(
    "shown",
    [
        SECRET,
        quote(SECRET, safe=""),
        quote(SECRET),
        quote_plus(SECRET),
        quote(quote(SECRET, safe=""), safe=""),
        json.dumps(SECRET)[1:-1],
        json.dumps(SECRET, ensure_ascii=False)[1:-1].replace("/", "\\/"),
        json.dumps(json.dumps(SECRET)[1:-1])[1:-1],
        html.escape(SECRET),
        html.escape(SECRET, quote=False),
        SECRET.encode().hex(),
        SECRET.encode().hex().upper(),
    ],
)
def test_a_secret_is_masked_in_each_encoding(shown):
    assert knowing(SECRET).mask_text(f"before {shown} after") == f"before {MASK} after"


@given(secret_values, st.binary(max_size=9), st.binary(max_size=9), st.booleans())
def test_base64_that_holds_a_secret_goes_whole_at_any_alignment(secret, before, after, url_safe):
    encode = base64.urlsafe_b64encode if url_safe else base64.b64encode
    encoded = encode(before + secret.encode() + after).decode()
    assert knowing(secret).mask_text(f"({encoded})") == f"({MASK})"


@given(secret_values, st.text(), st.text())
def test_no_secret_survives_masking(secret, before, after):
    assert secret not in knowing(secret).mask_text(before + secret + after + secret)


def test_json_text_stays_valid_when_base64_follows_an_escape():
    text = json.dumps("line\n" + base64.b64encode(b"a-long-secret").decode())
    assert json.loads(knowing("a-long-secret").mask_text(text)) == f"line\n{MASK}"


def test_keys_numbers_and_bytes_are_masked_at_any_depth():
    value = {"a": [{"48151623": 48151623}, 7, True, None], "b": b"\xff48151623"}
    assert knowing("48151623").mask(value) == {
        "a": [{MASK: MASK}, 7, True, None],
        "b": b"\xff" + MASK.encode(),
    }


def test_a_value_without_a_secret_is_returned_itself():
    value = {"a": ["nothing here"]}
    assert Masker().mask(value) is value
    assert knowing(SECRET).mask(value) is value


def test_a_secret_that_contains_another_goes_whole():
    assert knowing("token-1", "token-1-and-more").mask_text("token-1-and-more") == MASK


def test_fields_of_a_json_secret_are_masked_but_not_very_short_ones():
    masker = knowing(json.dumps({"region": "us", "pin": 4711, "login": {"user": "svc-account"}}))
    assert masker.mask_text("status us, svc-account, 4711") == f"status us, {MASK}, {MASK}"


def test_a_json_secret_keeps_its_shape_so_that_a_replay_can_parse_it():
    secret = '{\n  "region": "us",\n  "key": "line one\\nline two"\n}'
    assert json.loads(knowing(secret).mask_text(secret)) == {"region": "us", "key": MASK}


def test_a_token_that_is_a_key_of_a_json_secret_is_masked():
    secret = '{"sk-9f8e7d6c5b4a39": "us", "x509_cert_url": "eu"}'
    assert json.loads(knowing(secret).mask_text(secret)) == {MASK: "us", "x509_cert_url": "eu"}


def test_a_json_secret_of_short_fields_goes_whole():
    assert knowing('{"a": "b"}').mask_text('{"a": "b"}') == MASK


@pytest.mark.parametrize("value", ["", " ", "us"])
def test_a_value_too_short_to_tell_apart_is_left_alone(value):
    assert knowing(value).mask_text("a status") == "a status"


def answered(body, request="client-secret", is_post=True):
    masker = knowing("client-secret")
    masker.learn_from_answer(["https://example.com/token", {"body": request}], body, is_post=is_post)
    return masker


@pytest.mark.parametrize(
    "body",
    [
        '{"refreshToken": "tok/9f8e7d"}',
        '{"token_type": "bearer", "access_token" : "tok\\/9f8e7d"}',
        '{"data": {"id_token": "tok/9f8e7d"}}',
        "token_type=bearer&refresh_token=tok%2F9f8e7d&scope=all",
        b'\xef\xbb\xbf{"access_token":"tok/9f8e7d"}',
    ],
)
def test_tokens_are_learned_from_the_answer_to_a_request_with_a_secret(body):
    assert answered(body).mask_text("got tok/9f8e7d") == f"got {MASK}"
    assert answered(body, "assertion=eyJhbGci.eyJpc3Mi.c2ln").mask_text("tok/9f8e7d") == MASK
    assert answered(body, "nothing private").mask_text("tok/9f8e7d") == "tok/9f8e7d"


@pytest.mark.parametrize(
    ("body", "is_post"),
    [
        ('{"raw": "GET /me?access_token=YOUR_TOKEN"}', True),
        ('{"rows": [{"access_token": "YOUR_TOKEN"}]}', True),
        ('{"example": {"access_token": "YOUR_TOKEN"}}', False),
        ('{"authorization": "YOUR_TOKEN"}', True),
        ("Call it with &access_token=YOUR_TOKEN", True),
    ],
)
def test_other_answers_teach_nothing(body, is_post):
    assert answered(body, is_post=is_post).mask_text("YOUR_TOKEN") == "YOUR_TOKEN"


def test_an_authorization_is_learned_unless_it_is_a_word():
    masker = Masker()
    masker.learn_from_request({"headers": {"Authorization": "Bearer tok/9f8e7d", "Cookie": "sid=48213377"}})
    masker.learn_from_request({"headers": {"Authorization": "Bearer undefined"}})
    assert masker.mask_text("tok/9f8e7d 48213377 undefined") == f"{MASK} 48213377 undefined"


def test_a_server_cannot_make_the_masker_learn_without_end():
    tokens = [f"token-{number:06}" for number in range(5 * MAX_LEARNED)]
    body = json.dumps({token: {"access_token": token} for token in tokens})
    assert len(answered(body).found_in(tokens)) == MAX_LEARNED


@pytest.mark.parametrize(
    ("secret", "parts", "innocent"),
    [
        ("api:sk_live_abc", ["sk_live_abc"], "api"),
        ("9f8e7d6c5b4a:X", ["9f8e7d6c5b4a"], "X"),
        ("Bearer 9f8e7d6c5b4a", ["9f8e7d6c5b4a"], "Bearer"),
        ("Basic " + base64.b64encode(b"annabel:swordfish").decode(), ["swordfish"], "annabel"),
        (
            "postgres://reports:p%40ssword@db1.example.com:5432/orders",
            ["p@ssword"],
            "reports db1.example.com orders",
        ),
        ("https://example.com/bot1234:AAH9x_k2-Lm/sendMessage", ["AAH9x_k2-Lm"], "sendMessage"),
        (
            "https://example.com/v1/run?api-version=2024-02-15&sig=a9%2Bk2Lm7x",
            ["a9+k2Lm7x"],
            "/v1/run 2024-02-15",
        ),
        (
            "https://example.com/hooks/catch/12345678/bxk3fz/",
            ["/hooks/catch/12345678/bxk3fz"],
            "/hooks/catch",
        ),
        ("https://example.com/my-private-topic", ["/my-private-topic"], "private"),
        ("https://example.com/hook/qwErTyuIopAsd", ["/hook/qwErTyuIopAsd"], "/hook/"),
        ("https://example.com/rest/api/3/", [], "/rest/api/3/"),
        ("https://example.com/getUserByEmail?key=swordfish", ["swordfish"], "/getUserByEmail"),
        ("Region=us-east-1;AccountKey=swordfish", ["swordfish"], "Region us-east-1 AccountKey"),
        ('{"hook": "https://example.com/services/x9Qa71LmZ0pR"}', ["x9Qa71LmZ0pR"], "/services/"),
        ("-----BEGIN KEY-----\nMIIEvQIBADANBgkq\nhkiG9w0B\n-----END KEY-----", [], "MIIEvQIBADANBgkq"),
    ],
)
def test_the_parts_of_a_compound_secret_are_secrets(secret, parts, innocent):
    assert knowing(secret).mask([*parts, innocent]) == [*[MASK] * len(parts), innocent]


def test_it_tells_which_known_values_something_holds():
    encoded = base64.b64encode(b"ann:first-secret").decode()
    assert knowing("first-secret", "second-secret").found_in({"a": [encoded]}) == ["first-secret"]


TOKEN = "sk-live-Zq81xYv0AbCdEfGh1234567890"


@given(st.integers(0, 120), st.sampled_from([60, 64, 76]), st.sampled_from(["\n", "\r\n", "\\n", "\\r\\n"]))
def test_base64_is_masked_and_found_wherever_its_lines_break(offset, width, line_break):
    encoded = base64.b64encode(b"x" * offset + TOKEN.encode()).decode()
    text = line_break.join(encoded[start : start + width] for start in range(0, len(encoded), width))
    masked = knowing(TOKEN).mask_text(f"({text})")
    assert masked.replace("eHh4", "").replace(line_break, "") == f"({MASK})"
    assert knowing(TOKEN).found_in(text) == [TOKEN]


def test_the_line_after_base64_stays():
    encoded = base64.b64encode(TOKEN.encode() + b"!!").decode()
    assert knowing(TOKEN).mask_text(f"{encoded}\nHost: a") == f"{MASK}\nHost: a"


@pytest.mark.parametrize("after", ["", "...", "…", '<...>"'])
def test_a_token_that_was_cut_short_is_masked(after):
    assert knowing(TOKEN).mask_text(f"key={TOKEN[:25]}{after}") == f"key={MASK}{after}"


@pytest.mark.parametrize(
    ("secret", "text"),
    [
        (TOKEN, TOKEN[:15] + "-another-token"),
        ("https://hooks.example.com/T0/a1b2c3", "https://hooks.example.com/"),
        ("123456789012-a1b2c3d4e5f6.apps", "project 123456789012"),
    ],
)
def test_text_that_only_begins_like_a_secret_stays(secret, text):
    assert knowing(secret).mask_text(text) == text


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ('{"pin": 48151623, "price": 1.10}', '{"pin": "REDACTED", "price": 1.10}'),
        ('[-148151623.5, "48151623 {"]', '["REDACTED", "REDACTED {"]'),
        ('{"pin":48151623}\n{"pin":1}\n', '{"pin":"REDACTED"}\n{"pin":1}\n'),
        (
            '{"48151623": {"token-2": 1}, "token-2" : 2}',
            '{"REDACTED": {"REDACTED": 1}, "REDACTED_2" : 2}',
        ),
        ("[a link](/pin/48151623)", "[a link](/pin/REDACTED)"),
    ],
)
def test_json_text_still_parses_and_loses_no_entry(text, masked):
    assert knowing("48151623", "token-2").mask([text, text.encode()]) == [masked, masked.encode()]
