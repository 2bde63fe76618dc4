import random

from tests.support.node import assert_same_as_node
from tests.support.scripts import output_of

PARTS = ["href", "protocol", "username", "password", "host", "hostname", "port", "pathname", "search", "hash"]
STARTS = ["https://", "HTTP://a:b@", "file:///", "ws://", "app://", "//", "/", "", " https:\\\\"]
HOSTS = ["example.com", "Bücher.example:443", "0x7f.1:8080", "[::1]", "a b", "a:99999", ""]
PIECES = [
    "a",
    "B",
    "/",
    "/../",
    "/./",
    "?",
    "#",
    "&",
    "=",
    "+",
    " ",
    "%20",
    "%zz",
    "%C3%A9",
    "é",
    "😀",
    "\ud800",
]
PIECES += ["\t", "\0", "'", "~", "*", ":", "@", "80", ";"]
DESCRIBE = f"(url) => [...{[*PARTS, 'origin']}.map((part) => url[part]), JSON.stringify(url)]"


def text(chance, pieces=PIECES):
    return "".join(chance.choices(pieces, k=chance.randrange(7)))


def test_parsing_agrees_with_node(host):
    chance = random.Random(1)
    bases = [[], ["https://base.example/x/y?z"], ["no base"]]
    cases = [
        [chance.choice(STARTS) + chance.choice(HOSTS) + "/" + text(chance), *chance.choice(bases)]
        for _ in range(500)
    ]
    assert_same_as_node(host, f"(args) => ({DESCRIBE})(new URL(...args))", cases)
    assert_same_as_node(
        host,
        "(args) => [URL.parse(...args)?.href, URL.canParse(...args.map((a) => a.replace(/[^ -~]/g, '')))]",
        cases,
    )


def test_setters_agree_with_node(host):
    chance = random.Random(2)
    values = [
        "",
        "http",
        "8080",
        "443",
        "other.example:1",
        "https://new.example/?k=v",
        "?a=1",
        "a b",
        "é",
        "%zz",
        "??",
    ]
    # Node 20 drops the port when it is set to a word; the standard keeps it.
    steps = [
        [part, value] for part in PARTS for value in values if part != "port" or value in ("", "8080", "443")
    ]
    cases = [chance.choices(steps, k=3) for _ in range(300)]
    function = f"""(steps) => {{
        const url = new URL("https://u:p@example.com:81/a?b=c#d"), params = url.searchParams;
        for (const [part, value] of steps) url[part] = value;
        return [({DESCRIBE})(url), [...params]];
    }}"""
    assert_same_as_node(host, function, cases)


def test_live_search_params_agree_with_node(host):
    chance = random.Random(3)
    # Node misreads a query that mixes broken escapes with other scripts.
    pieces = [piece for piece in PIECES if piece not in ("%zz", "#")]

    def step():
        method = chance.choice(["append", "set", "delete", "sort", "get", "getAll", "has"])
        both = method in ("append", "set") or chance.random() < 0.3
        return [method, chance.choice(["a", "B", "", "é", "😀"]), *([text(chance)] if both else [])]

    cases = [[f"a=1&B&a=2&{text(chance, pieces)}", [step() for _ in range(5)]] for _ in range(300)]
    function = """([query, steps]) => {
        const url = new URL(`https://example.com/?${query}#top`), params = url.searchParams;
        const answers = steps.map(([method, ...args]) => params[method](...args));
        return [answers, url.href, params.size, [...params.keys()], [...params.values()], `${params}`];
    }"""
    assert_same_as_node(host, function, cases)


def test_every_way_to_make_search_params_agrees_with_node(host):
    cases = [
        "",
        "?",
        "??a",
        "a=%ff%C3&%zz&&=",
        "a=b=c",
        5,
        {"a": 1, "b": None, "c": [1, 2]},
        [["a", 1]],
        [["a"]],
        ["ab"],
    ]
    assert_same_as_node(host, "(init) => [...new URLSearchParams(new URLSearchParams(init))]", cases)


def test_an_invalid_url_is_named_in_the_error(host):
    assert (
        output_of(host, "try { new URL('example.com') } catch (e) { return `${e}` }")
        == "TypeError: Invalid URL: example.com"
    )


def test_a_megabyte_value_makes_the_round_trip_in_the_default_heap(host):
    body = """const value = "a b&".repeat(250_000);
        return new URLSearchParams(new URLSearchParams({ value }).toString()).get("value") === value"""
    assert output_of(host, body)


def test_many_appends_fit_the_default_limits(host):
    body = """const url = new URL("https://example.com/");
        for (let n = 0; n < 30_000; n++) url.searchParams.append("id", n);
        return new URL(url).searchParams.getAll("id").at(-1)"""
    assert output_of(host, body) == "29999"


def test_a_data_url_of_megabytes_fits_the_default_heap(host):
    assert output_of(host, "return new URL('data:,' + 'a'.repeat(2_500_000)).pathname.length") == 2_500_001


def test_a_pattern_names_the_parts_of_a_url(host):
    body = """const topic = new URLPattern({ pathname: "/t/:slug/:id" });
        return [topic.exec("https://a.example/t/hi/7?u=1").pathname.groups, topic.test("https://a.b/u")]"""
    assert output_of(host, body) == [{"slug": "hi", "id": "7"}, False]
