from tests.support.node import assert_same_as_node
from tests.support.scripts import output_of

# Each is an expression, with what to ask of its copy `c` and the original `v`.
CASES = [
    ["[undefined, NaN, -0, 10n, 'a']", "c.map((x) => Object.is(x, -0) || String(x))"],
    ["{ a: { b: [1] } }", "[c, c.a === v.a]"],
    ["((o) => (o.self = o.again = o))({})", "[c.self === c, c.again === c, c === v]"],
    ["new Map([[{ k: 1 }, new Set([new Date(5)])]])", "[...c].map(([k, s]) => [k, [...s][0].getTime()])"],
    ["Object.assign(/a/gi, { lastIndex: 2 })", "[`${c}`, c.lastIndex]"],
    ["Object.assign([1, , 3], { extra: 4 })", "[c.length, Object.keys(c)]"],
    [
        "new RangeError('far', { cause: { n: 1 } })",
        "[c instanceof RangeError, c.message, c.cause, c.stack === v.stack]",
    ],
    ["Object.assign(new Error('x'), { name: 'Mine', code: 1 })", "[c.name, c.code]"],
    ["new (class P { x = 1; get y() { return 2; } })()", "[c, c.constructor.name, c.y]"],
    ["{ get x() { return 1; }, [Symbol()]: 2 }", "[Object.getOwnPropertyDescriptors(c), Reflect.ownKeys(c)]"],
    ['JSON.parse(\'{"__proto__": {"a": 1}}\')', "[Object.keys(c), c.a]"],
    [
        "((b) => [new Uint16Array(b, 2, 1), new DataView(b, 1)])(Uint8Array.of(1, 2, 3, 4).buffer)",
        "[c[0][0], c[1].byteLength, c[0].buffer === c[1].buffer, c[0].buffer === v[0].buffer]",
    ],
    ["[Object(1), Object('s'), Object(false)]", "c.map((x) => [typeof x, x.valueOf()])"],
    *([refused, "1"] for refused in ("{ f() {} }", "Symbol()", "new WeakMap()", "Promise.resolve()")),
]


def test_cloning_agrees_with_node(host):
    function = """([value, question]) => {
        const v = eval(`(${value})`), c = structuredClone(v);
        return eval(question);
    }"""
    assert_same_as_node(host, function, CASES)


def test_a_transferred_buffer_moves(host):
    body = """const bytes = Uint8Array.of(1, 2);
        return [[...structuredClone(bytes, { transfer: [bytes.buffer] })], bytes.length]"""
    assert output_of(host, body) == [[1, 2], 0]


def test_large_and_deep_values_fit_the_default_limits(host):
    body = """let list = null;
        for (let n = 0; n < 20_000; n++) list = { n, next: list };
        return [structuredClone(list).next.n, structuredClone(new Array(300_000).fill(7)).at(-1)]"""
    assert output_of(host, body) == [19_998, 7]
