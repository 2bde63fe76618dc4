"""How well documents and tools are ranked, on public sets that people have labelled."""

import math
import os
import re
import sqlite3
import statistics
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from benchmarks.public_tools import add_github_tools, add_leaderboard_tools, embed_tools
from benchmarks.timing import at_least
from benchmarks.workloads import TRIVIAL, new_host, store
from toolhost.tools.search import USUAL_HITS, text_of

FOLDER = Path(os.environ.get("CRANFIELD", Path(__file__).parents[2] / "shared" / "cranfield"))
TOP = 10


class Bm25:
    """The textbook's ranking, as a baseline: FTS5 with English stems, and every word of the query."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._database = sqlite3.connect(":memory:")
        self._database.execute("CREATE VIRTUAL TABLE texts USING fts5(text, tokenize=porter)")
        self._database.executemany("INSERT INTO texts (rowid, text) VALUES (?, ?)", enumerate(texts))

    def best(self, query: str, count: int) -> list[int]:
        words = " OR ".join(f'"{word}"' for word in re.findall(r"[^\W_]+", query))
        rows = self._database.execute("SELECT rowid FROM texts(?) ORDER BY rank LIMIT ?", [words, count])
        return [position for (position,) in rows]

    def close(self) -> None:
        self._database.close()


def tool_recall() -> None:
    """Questions of the Berkeley Function Calling Leaderboard, with their functions hidden among GitHub's."""
    with new_host() as host:
        add_github_tools(host)
        question_sets = add_leaderboard_tools(host)
        catalog = host.tools.catalogs.current()
        names, texts = (
            [one.spec.tool_name for one in catalog.tools],
            [text_of(one.spec) for one in catalog.tools],
        )
        embed_tools(host)

        def by_search(query: str) -> list[str]:
            found = host.runner.tool_search.find(catalog, query, lambda _: True, USUAL_HITS)
            return [tool.spec.tool_name for tool in found]

        print(
            f"\n{f'Recall among {USUAL_HITS} of {len(names):,} tools, in percent':<50}    BM25  search_tools"
        )
        question_sets["all"] = [question for each in question_sets.values() for question in each]
        with closing(Bm25(texts)) as bm25:
            is_found = {
                (query, wanted): (
                    wanted in [names[position] for position in bm25.best(query, USUAL_HITS)],
                    wanted in by_search(query),
                )
                for query, wanted in question_sets["all"]
            }
    for name, questions in question_sets.items():
        alone, ours = (100 * statistics.mean(is_found[one][side] for one in questions) for side in (0, 1))
        print(f"  {f'{name}, {len(questions):,} questions':<48}{alone:>8.1f}{ours:>14.1f}")
    at_least("points above BM25", ours - alone, 0.1)


def cranfield() -> None:
    """1,400 abstracts and 225 queries, with the judgements of Cyril Cleverdon's team."""
    if not (FOLDER / "cranqrel").exists():
        print("\nSkipped: let CRANFIELD name a folder with cran.all.1400, cran.qry and cranqrel.")
        return
    abstracts, queries, relevant = _texts("cran.all.1400"), _texts("cran.qry"), _judgements()
    with new_host() as host:
        index, tool_id = host.services.index, host.tools.get(store(host, "cranfield", TRIVIAL)).id
        text = "".join(f"[[metadata {position}]]\n{one}\n" for position, one in enumerate(abstracts))
        index.add(tool_id, "cranfield.txt", text.encode())
        document = index.wait(tool_id, "cranfield.txt")
        assert document.state == "ready", document.error
        # An abstract of several fragments counts once, where its best one stands.
        hits = (index.search(tool_id, query, limit=3 * TOP) for query in queries)
        rankings = [list(dict.fromkeys(int(hit.metadata or "") for hit in each)) for each in hits]
        print(f"\nCranfield on {host.services.database.url.get_backend_name()}, nDCG@{TOP}")
        ours, is_sqlite = statistics.mean(map(_ndcg, rankings, relevant)), host.services.database.is_sqlite
    with closing(Bm25(abstracts)) as bm25:
        alone = statistics.mean(map(_ndcg, (bm25.best(query, TOP) for query in queries), relevant))
    print(f"  BM25 alone {alone:.4f}, index.search {ours:.4f}")
    if is_sqlite:
        at_least("index.search, in percent", 100 * ours, 42.5)


def _texts(name: str) -> list[str]:
    """An abstract begins with its title. Queries are numbered by their order in the file."""
    records = re.split(r"^\.I \d+\s*$", (FOLDER / name).read_text("ascii"), flags=re.MULTILINE)[1:]
    return [re.sub(r"^\.[A-Z]$", "", one.partition("\n.W")[2], flags=re.MULTILINE).strip() for one in records]


def _judgements() -> list[set[int]]:
    """For each query, the positions of the abstracts with a grade of 1 to 4."""
    relevant = defaultdict(set)
    for line in (FOLDER / "cranqrel").read_text("ascii").splitlines():
        query, abstract, grade = map(int, line.split())
        if grade > 0:
            relevant[query].add(abstract - 1)
    return [relevant[query] for query in sorted(relevant)]


def _ndcg(ranking: Sequence[int], relevant: set[int]) -> float:
    gains = [1 / math.log2(rank + 2) for rank in range(TOP)]
    found = sum(gain for gain, position in zip(gains, ranking, strict=False) if position in relevant)
    return found / sum(gains[: len(relevant)])
