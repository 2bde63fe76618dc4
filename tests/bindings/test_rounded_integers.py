import pytest

from tests.support.scripts import run_body

ID = "1234567890123456789"
PARSE = "JSON.parse(http.get(params.url).body)"


@pytest.fixture
def warnings(host, web_server):
    def run(text, body=PARSE):
        run = run_body(host, body, {"url": web_server.on("/", text)})
        assert run.error is None, run.error
        return [line.message.partition(",")[0] for line in run.logs]

    return run


def with_reviver(result):
    reviver = f"(key, value, {{ source }}) => key === 'id' ? {result} : value"
    return f"JSON.parse(http.get(params.url).body, {reviver})"


@pytest.mark.parametrize(
    "body",
    [
        PARSE,
        "await (await fetch(params.url)).json()",
        f"{PARSE}; await (await fetch(params.url)).json()",
        *map(with_reviver, ["value", "String(value)", "BigInt(value)"]),
    ],
)
def test_rounding_is_said_once(warnings, body):
    assert warnings(f'{{"id":{ID}}}', body) == [f"Parsing JSON rounded the integer {ID}"]


@pytest.mark.parametrize(
    ("text", "rounded"),
    [
        (ID, ID),
        (f"[{ID}.0]", ID),
        (f"[-{ID}]", f"-{ID}"),
        ("[9007199254740992,9007199254740993]", "9007199254740993"),
        (f"[{2**60}]", str(2**60)),
        (f"[{'9' * 400}]", "9" * 400),
        (rf'["a\" 9{ID} \\", {ID}]', ID),
    ],
)
def test_the_warning_names_the_integer(warnings, text, rounded):
    assert warnings(text) == [f"Parsing JSON rounded the integer {rounded}"]


@pytest.mark.parametrize(
    "text",
    [
        f'["{ID}", "id: {ID}, \\" {ID} "]',
        f"[0.{ID}, {ID}.5, {ID}e-9]",
        f"[9007199254740991, {10**18}, {10**21}]",
    ],
)
def test_nothing_is_said_where_no_integer_was_rounded(warnings, text):
    assert warnings(text) == warnings(text, with_reviver("value")) == []


@pytest.mark.parametrize("result", ["source", "BigInt(source)", "JSON.rawJSON(source)", "undefined"])
def test_nothing_is_said_where_a_reviver_kept_the_digits_or_dropped_the_value(warnings, result):
    assert warnings(f'{{"id": {ID}}}', with_reviver(result)) == []
