import pytest

from tests.support.scripts import run_body
from tests.support.web_server import Reply

LONG = "QUJD" * 900_000
SHORT = "a/+9" * 300


@pytest.mark.parametrize(
    "shape",
    [
        '["LONG", "SHORT", "data:image/png;base64,SHORT==", "’"]',
        '{"’": "LONG", "SHORT" : 1, "__proto__": "SHORT", "twice": "SHORT", "twice": 2}',
        r'["LONG", "’ \"SHORT", "SHORT\/", "\\", "SHORT", "SHORT\""]',
        r'["LONG", "’", "\u00000"]',
        '["LONG", "’",]',
        '["LONG", "’"SHORT"]',
        '["LONG", "’", "SHORT\n"]',
    ],
)
def test_a_large_body_parses_as_v8_itself_would_parse_it(host, web_server, shape):
    body = shape.replace("LONG", LONG).replace("SHORT", SHORT)
    url = web_server.on("/", Reply(body, headers={"Content-Type": "application/json"}))
    script = """const original = (text) => JSON.parse(text, (_key, value) => value);
        const { body } = http.get(params.url);
        const [ours, theirs] = [JSON.parse, original].map((parse) => {
            try { return JSON.stringify(parse(body)) } catch (error) { return String(error) }
        });
        return [!String(JSON.parse).includes("[native code]"), ours === theirs]"""
    assert run_body(host, script, {"url": url}, limits={"heap_mb": 64}).output == [True, True]
