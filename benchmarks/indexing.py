"""From adding a 2 kB document until it is searchable, against embedding its fragments and nothing else."""

import random
import time
from contextlib import closing
from functools import partial
from itertools import count
from pathlib import Path

import httpx

from benchmarks.processes import toolhost_server
from benchmarks.timing import at_most, in_turns, timed
from benchmarks.workloads import TRIVIAL, expect, new_host, new_key, store
from toolhost.documents.chunks import chunks_of
from toolhost.documents.local_model import LocalModel

WORDS = Path(__file__).parents[1].joinpath("README.md").read_text("utf-8").split()
SIZE = 2000
POLL_SECONDS = 0.005
ALLOWED_MS = 20


def indexing() -> None:
    """Over REST, to a running server. The time includes the request, and the polls that see it `ready`."""
    chance, numbers = random.Random(1), count()

    def new_text() -> str:
        return "\n\n".join(" ".join(chance.choices(WORDS, k=90)) for _ in range(8))[:SIZE]

    with new_host() as host, closing(LocalModel(host.services.index.embedding_model().name)) as model:
        spec = host.tools.get(store(host, "manuals", TRIVIAL)).spec
        headers = {"Authorization": f"Bearer {new_key(host, admin=True)}"}
        with (
            toolhost_server(host) as (port, _),
            httpx.Client(
                base_url=f"http://127.0.0.1:{port}/api/v1/tools/manuals", headers=headers, trust_env=False
            ) as api,
        ):

            def add() -> float:
                filename, code = f"{(number := next(numbers))}.txt", f"XK-{number}-B"
                took = timed(partial(_add_and_wait, api, filename, f"{code} {new_text()}"[:SIZE]))()
                expect(api.get("/index", params={"query": code}).json()["items"][0]["filename"], filename)
                return took

            def embed() -> float:
                chunks = chunks_of(
                    new_text(), spec.rag_chunk_tokens, spec.rag_chunk_overlap_tokens, has_headings=False
                )
                return timed(partial(model.embed, [chunk.body for chunk in chunks], 900))()

            contenders = {"Until it is searchable": add, "Its embedding": embed}
            searchable, embedding = in_turns("A document of 2 kB", contenders, rounds=40).values()
    at_most("ms until it is searchable", searchable.p50, round(2 * embedding.p50 + ALLOWED_MS, 1))


def _add_and_wait(api: httpx.Client, filename: str, text: str) -> None:
    document = api.put(f"/documents/{filename}", content=text).raise_for_status().json()
    while document["state"] == "indexing":
        time.sleep(POLL_SECONDS)
        document = api.get(f"/documents/{filename}").raise_for_status().json()
    expect(document["state"], "ready")
