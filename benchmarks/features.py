"""Each feature, small and large, through each interface. `ROWS="sql oauth"` chooses among the groups."""

import csv
import hmac
import os
import random
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count, cycle
from pathlib import Path

from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from benchmarks import connected
from benchmarks.interfaces import NAMES, Interfaces, Row, interfaces_of
from benchmarks.processes import origin_server
from benchmarks.timing import GAP_SECONDS, timed
from benchmarks.workloads import PARAMS, TRIVIAL, TRIVIAL_OUTPUT, expect, new_host, store
from toolhost import Persona, Toolhost
from toolhost.accounts.caller import PYTHON
from toolhost.admin import libraries
from toolhost.documents.formats import read_here
from toolhost.documents.local_model import LocalModel
from toolhost.models.spec import ModelSpec
from toolhost.modules.libraries import LibrarySpec
from toolhost.tools.search import texts_of

WARM_UP_SECONDS, MEASURED_SECONDS = 0.1, 0.25
"""For each cell, which also has at least one call of each kind."""
WORDS = Path(__file__).parents[1].joinpath("docs", "tools.md").read_text("utf-8").split()

# The body of invoke, which gives back the size in `a`, and what each size is called.
SCRIPTS = {
    "truncate": (
        """const words = llm.truncate('The quick brown fox. '.repeat(a / 21), a / 100).split(' ');
        return words.length * 125""",
        {2_000: "llm.truncate, 2 kB to 20 tokens", 2_000_000: "llm.truncate, 2 MB to 20,000 tokens"},
    ),
    "upload": (
        "return upload.create('a.txt', btoa(String(Math.random()).padEnd(a))).id && a",
        {1_000: "upload.create, 1 kB", 2_000_000: "upload.create, 2 MB"},
    ),
    "forum": (
        """let done = 0;
        for (let i = 0; i < a; i++) {
          const note = { category_name: 'General', title: `Note ${i}`, raw: 'About shipping.' };
          const post = discourse.getPost(discourse.createTopic(note).post_id);
          done += post.raw === note.raw && discourse.search({ search_query: 'shipping' }).rows.length > 0;
        }
        return done""",
        {1: "Forum: post, read and search, once", 30: "Forum: post, read and search, 30 times"},
    ),
}
CALLS = """async function invoke({ a }) {
  let sum = 0;
  for (let call = 0; call < a; call++) ({ sum } = await tools.adder({ a: sum, b: 1 }));
  return sum;
}"""
CSV = """import Papa from "papaparse";
export default ({ a }: { a: number }) =>
  Papa.parse("id,name" + '\\n1,"Doe, Jo"'.repeat(a), { header: true }).data.length;"""
SIGN = """async function invoke({ a }) {
  const key = await crypto.subtle.importKey(
    "raw", new Uint8Array(32).fill(7), { name: "HMAC", hash: "SHA-256" }, false, ["sign"]);
  return new Uint8Array(await crypto.subtle.sign("HMAC", key, new Uint8Array(a))).toHex();
}"""
SEAL = """async function invoke({ a }) {
  const key = await crypto.subtle.generateKey(
    { name: "AES-GCM", length: 256 }, false, ["encrypt", "decrypt"]);
  const cipher = { name: "AES-GCM", iv: crypto.getRandomValues(new Uint8Array(12)) };
  const sealed = await crypto.subtle.encrypt(cipher, key, new Uint8Array(a));
  return (await crypto.subtle.decrypt(cipher, key, sealed)).byteLength;
}"""
THINGS = (
    *(
        "invoice",
        "customer",
        "ticket",
        "order",
        "refund",
        "shipment",
        "coupon",
        "product",
        "review",
        "meeting",
    ),
    *(
        "contract",
        "employee",
        "expense",
        "backup",
        "domain",
        "survey",
        "lead",
        "receipt",
        "course",
        "vehicle",
    ),
)
VERBS = ("create", "list", "delete", "archive", "rename", "export", "approve", "copy", "share", "restore")


def features() -> None:
    chosen = os.environ.get("ROWS", "").split() or list(GROUPS)
    if unknown := set(chosen) - set(GROUPS):
        sys.exit(f"No rows are named {', '.join(unknown)}. There are: {', '.join(GROUPS)}.")
    columns = ("Floor", *NAMES)
    print(f"\n{'Features, p50 ms':<48}" + "".join(f"{name:>9}" for name in columns))
    with new_host() as host, interfaces_of(host) as interfaces:
        for row in (row for name in chosen for row in GROUPS[name](host, interfaces)):
            ways = {"Floor": row.floor, **row.ways}
            cells = (f"{_p50(way):>9.2f}" if (way := ways.get(name)) else " " * 9 for name in columns)
            print(f"  {row.title:<46}" + "".join(cells), flush=True)


def _p50(work: Callable[[], object]) -> float:
    def samples(seconds: float) -> Iterator[float]:
        deadline = time.monotonic() + seconds
        yield timed(work)()
        while time.monotonic() < deadline:
            time.sleep(GAP_SECONDS)
            yield timed(work)()

    list(samples(WARM_UP_SECONDS))
    return statistics.median(samples(MEASURED_SECONDS))


def _scripts(host: Toolhost, interfaces: Interfaces) -> Iterator[Row]:
    yield Row("A trivial script", interfaces.run(store(host, "trivial", TRIVIAL), PARAMS, TRIVIAL_OUTPUT))
    helpers = "".join(
        f"function helper{n}(list) {{ return list.map((x) => x * {n}).join(); }}\n" for n in range(1400)
    )
    long = store(host, "long", helpers + TRIVIAL)
    yield Row("A script of 100,000 characters", interfaces.run(long, PARAMS, TRIVIAL_OUTPUT))
    for name, (body, sizes) in SCRIPTS.items():
        store(host, name, f"function invoke({{ a }}) {{ {body} }}")
        for size, title in sizes.items():
            yield Row(title, interfaces.run(name, {"a": size}, size))


def _imports(host: Toolhost, interfaces: Interfaces) -> Iterator[Row]:
    for size in (1, 1000):
        source = "".join(f"export const plus{n} = (x: number): number => x + {n};\n" for n in range(size))
        libraries.save(host, PYTHON, LibrarySpec(name=f"sums_{size}", script=source))
        script = f"import {{ plus0 }} from 'lib/sums_{size}'; export default (p: any) => plus0(p.a + p.b)"
        ways = interfaces.run(store(host, f"typed_{size}", script), PARAMS, 5)
        yield Row(f"TypeScript, with a library of {size:,} exported", ways)

    def parse(size: int) -> None:
        expect(len([*csv.DictReader(("id,name" + '\n1,"Doe, Jo"' * size).splitlines())]), size)

    store(host, "csv", CSV)
    for size in (10, 10_000):
        yield Row(f"papaparse, {size:,} rows", interfaces.run("csv", {"a": size}, size), partial(parse, size))


def _nested(host: Toolhost, interfaces: Interfaces) -> Iterator[Row]:
    """The floor is as many runs of the tool, each on its own."""

    def run(times: int) -> None:
        for _ in range(times):
            expect(host.run("adder", PARAMS), TRIVIAL_OUTPUT)

    store(host, "caller", CALLS, uses=[store(host, "adder", TRIVIAL)])
    for size, title in ((1, "tools.NAME, once"), (20, "tools.NAME, 20 times")):
        yield Row(title, interfaces.run("caller", {"a": size}, size), partial(run, size))


def _subtle(host: Toolhost, interfaces: Interfaces) -> Iterator[Row]:
    def seal(size: int) -> None:
        cipher, nonce = AESGCM(AESGCM.generate_key(256)), os.urandom(12)
        expect(len(cipher.decrypt(nonce, cipher.encrypt(nonce, bytes(size), None), None)), size)

    signer, sealer = store(host, "sign", SIGN), store(host, "seal", SEAL)
    sign = partial(hmac.digest, b"\7" * 32, bytes(1000), "sha256")
    yield Row("crypto.subtle: HMAC of 1 kB", interfaces.run(signer, {"a": 1000}, sign().hex()), sign)
    ways = interfaces.run(sealer, {"a": 1_000_000}, 1_000_000)
    yield Row("crypto.subtle: AES-GCM there and back, 1 MB", ways, partial(seal, 1_000_000))


def _attachments(host: Toolhost, interfaces: Interfaces) -> Iterator[Row]:
    tool = store(host, "reader", "const invoke = () => upload.getText(context.attachments[0].id).length")
    for ending, reader, kilobytes in (
        ("txt", "plain", 2),
        ("txt", "plain", 2000),
        ("html", "web_page", 2),
        ("html", "web_page", 200),
    ):
        line = "<p>Goods can be returned within <b>30</b> days.</p>\n"
        data = (line * (1000 * kilobytes // len(line))).encode()
        (file := interfaces.folder / f"terms.{ending}").write_bytes(data)
        read = partial(read_here, reader, data)
        ways = interfaces.run(tool, {}, len(read()), file)
        yield Row(f"An attachment as text, {kilobytes:,} kB of {ending}", ways, read)


def _personas(host: Toolhost, interfaces: Interfaces) -> Iterator[Row]:
    with origin_server() as (origin, _):
        url = f"http://127.0.0.1:{origin}/v1"
        host.services.models.add(
            ModelSpec(name="instant", provider="openai", model_id="instant", base_url=url)
        )
        tools = [store(host, f"tool_{number}", TRIVIAL) for number in range(50)]
        for size in (1, 50):
            fields = {"name": f"With {size}", "system_prompt": "Help.", "tools": tools[:size]}
            host.personas.store.save(Persona.model_validate(fields), author="benchmark")
            yield Row(f"A persona turn with one call, {size} attached", interfaces.chat(f"With {size}"))


def _documents(host: Toolhost, interfaces: Interfaces) -> Iterator[Row]:
    chance, numbers = random.Random(1), count()

    def new_file(kilobytes: int) -> Path:
        file = interfaces.folder / f"manual-{next(numbers)}.md"
        text = "\n\n".join(" ".join(chance.choices(WORDS, k=90)) for _ in range(3 * kilobytes))
        file.write_text(text[: 1000 * kilobytes], "utf-8")
        return file

    for kilobytes in (2, 100):
        tool = store(
            host, f"search_{kilobytes}", "const invoke = () => index.search('undo a change').length > 0"
        )
        yield Row(f"Indexing {kilobytes} kB", interfaces.index(tool, partial(new_file, kilobytes)))
        yield Row(f"index.search in documents of {kilobytes} kB", interfaces.run(tool, {}, True))


def _search_tools(host: Toolhost, interfaces: Interfaces) -> Iterator[Row]:
    """The floor is the query's embedding."""
    model, wanted = LocalModel(host.services.index.embedding_model().name), []
    for things in (THINGS[:1], THINGS[1:]):
        for verb, thing in ((verb, thing) for thing in things for verb in VERBS):
            summary = f"Lets you {verb} a {thing}"
            wanted.append(
                (store(host, f"{verb}_{thing}", TRIVIAL, summary=summary), f"{verb} the last {thing}")
            )
        catalog, turns = host.tools.catalogs.current(), cycle(wanted)
        host.services.index.tool_vectors.fill(texts_of(catalog))

        def search(turns: Iterator[tuple[str, str]] = turns) -> None:
            name, query = next(turns)
            hits = interfaces.call_over_mcp("search_tools", {"query": query}, "code")["tools"]
            expect(name in [hit["name"] for hit in hits], True)

        floor = partial(model.embed, [wanted[0][1]], 900)
        yield Row(f"search_tools among {len(catalog.tools)}", {"MCP": search}, floor)


GROUPS: dict[str, Callable[[Toolhost, Interfaces], Iterator[Row]]] = {
    "scripts": _scripts,
    "imports": _imports,
    "oauth": connected.oauth,
    "sql": connected.sql,
    "outside_mcp": connected.outside_mcp,
    "nested": _nested,
    "subtle": _subtle,
    "attachments": _attachments,
    "search_tools": _search_tools,
    "personas": _personas,
    "documents": _documents,
}
