"""Each feature, small and large, through each interface."""

import random
import statistics
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from benchmarks.interfaces import NAMES, Interfaces, Ways, interfaces_of
from benchmarks.processes import origin_server
from benchmarks.timing import timed
from benchmarks.workloads import TRIVIAL, new_host, store
from toolhost import Persona, Toolhost
from toolhost.models.spec import ModelSpec

ROUNDS = 5
WORDS = Path(__file__).parents[1].joinpath("docs", "tools.md").read_text("utf-8").split()

# The body of invoke, with the size in `a`, and what each size is called.
SCRIPTS = {
    "truncate": (
        "llm.truncate('The quick brown fox. '.repeat(a / 21), a / 100)",
        {2_000: "llm.truncate, 2 kB to 20 tokens", 2_000_000: "llm.truncate, 2 MB to 20,000 tokens"},
    ),
    "upload": (
        "upload.create('a.txt', btoa(String(Math.random()).padEnd(a))).id.toFixed()",
        {1_000: "upload.create, 1 kB", 2_000_000: "upload.create, 2 MB"},
    ),
    "forum": (
        """for (let i = 0; i < a; i++) {
          const note = { category_name: 'General', title: `Note ${i}`, raw: 'About shipping.' };
          discourse.getPost(discourse.createTopic(note).post_id);
          discourse.search({ search_query: 'shipping' });
        }""",
        {1: "Forum: post, read and search, once", 30: "Forum: post, read and search, 30 times"},
    ),
}


def features() -> None:
    print(f"\n{'Features, p50 ms':<44}" + "".join(f"{name:>9}" for name in NAMES))
    with new_host() as host, origin_server() as (origin, _), interfaces_of(host) as interfaces:
        cases = [
            _scripts(host, interfaces),
            _personas(host, interfaces, origin),
            _documents(host, interfaces),
        ]
        for title, ways in (case for group in cases for case in group):
            cells = (f"{_p50(ways, name):>9.1f}" if name in ways else f"{'':>9}" for name in NAMES)
            print(f"  {title:<42}" + "".join(cells), flush=True)


def _p50(ways: Ways, name: str) -> float:
    measure = timed(ways[name])
    warm_up_ms = measure()
    return statistics.median(measure() for _ in range(ROUNDS if warm_up_ms < 2000 else 1))


def _scripts(host: Toolhost, interfaces: Interfaces) -> Iterator[tuple[str, Ways]]:
    yield "A trivial script", interfaces.run(store(host, "trivial", TRIVIAL), {"a": 1, "b": 2})
    helpers = "".join(
        f"function helper{n}(list) {{ return list.map((x) => x * {n}).join(); }}\n" for n in range(1400)
    )
    yield (
        "A script of 100,000 characters",
        interfaces.run(store(host, "long", helpers + TRIVIAL), {"a": 1, "b": 2}),
    )
    for name, (body, sizes) in SCRIPTS.items():
        store(host, name, f"function invoke({{ a }}) {{ {body} }}")
        for size, title in sizes.items():
            yield title, interfaces.run(name, {"a": size})


def _personas(host: Toolhost, interfaces: Interfaces, origin: int) -> Iterator[tuple[str, Ways]]:
    model = ModelSpec(
        name="instant", provider="openai", model_id="instant", base_url=f"http://127.0.0.1:{origin}/v1"
    )
    host.services.models.add(model)
    tools = [store(host, f"tool_{number}", TRIVIAL) for number in range(50)]
    for size in (1, 50):
        fields = {"name": f"With {size}", "system_prompt": "Help.", "tools": tools[:size]}
        host.personas.store.save(Persona.model_validate(fields), author="benchmark")
        yield f"A persona turn with one call, {size} attached", interfaces.chat(f"With {size}")


def _documents(host: Toolhost, interfaces: Interfaces) -> Iterator[tuple[str, Ways]]:
    chance, numbers = random.Random(1), count()

    def new_file(kilobytes: int) -> Path:
        file = host.settings.home / f"manual-{next(numbers)}.md"
        text = "\n\n".join(" ".join(chance.choices(WORDS, k=90)) for _ in range(3 * kilobytes))
        file.write_text(text[: 1000 * kilobytes], "utf-8")
        return file

    for kilobytes in (2, 200):
        tool = store(
            host, f"search_{kilobytes}", "const invoke = () => index.search('undo a change')[0].fragment"
        )
        yield f"Indexing {kilobytes} kB", interfaces.index(tool, lambda size=kilobytes: new_file(size))  # type: ignore[misc]
        yield f"index.search in documents of {kilobytes} kB", interfaces.run(tool, {})
