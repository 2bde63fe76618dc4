"""A search of 100,000 fragments, against the query's embedding plus one bare NumPy product."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np
from sqlalchemy import insert, select, text
from sqlalchemy.orm import Session

from benchmarks.timing import Measure, at_most, in_turns, timed
from toolhost import Toolhost, ToolSpec
from toolhost.db.documents import BuildRow, FragmentRow, fragment_id
from toolhost.documents.local_model import LocalModel
from toolhost.documents.vectors import Vectors, packed, unit_length

FRAGMENTS = 100_000
DOCUMENTS = 200
WORDS_EACH = 200
# The nth word of the vocabulary is n times rarer than the first, as in real text.
VOCABULARY = np.array([f"word{number}" for number in range(50_000)])
FREQUENCY = 1 / np.arange(1, len(VOCABULARY) + 1)
QUESTION_WORDS = 6
EARLIER_QUESTIONS = 1000


def search() -> None:
    random = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as home, Toolhost(home) as host:
        index = host.services.index
        model = LocalModel(index.embedding_model().name)
        vectors = unit_length(random.standard_normal((FRAGMENTS, 384), np.float32))
        tool_id = _fill(host, vectors, random)

        def floor(query: str) -> Vectors:
            return vectors @ model.embed([query], 900)[0]

        def question() -> str:
            return f"How do I {' '.join(_words(random, QUESTION_WORDS))}?"

        def compare(name: str, new_query: Callable[[], str]) -> None:
            contenders = {
                "search": _with_new_query(partial(index.search, tool_id), new_query),
                "embedding and product": _with_new_query(floor, new_query),
            }
            timings = in_turns(f"{FRAGMENTS:,} fragments, {name}", contenders, rounds=40)
            at_most("times the floor", timings["search"].p50 / timings["embedding and product"].p50, 3)

        # A process remembers which words are common, so the order matters and no query is repeated.
        compare("the first questions", question)
        compare("a part number", lambda: f"XK-{random.integers(FRAGMENTS)}-B")
        compare("remembered words", lambda: " ".join(random.choice(VOCABULARY[:100], 12, replace=False)))
        for _ in range(EARLIER_QUESTIONS):
            index.search(tool_id, question())
        compare(f"a question after {EARLIER_QUESTIONS:,} others", question)


def _with_new_query(work: Callable[[str], object], new_query: Callable[[], str]) -> Measure:
    return lambda: timed(partial(work, new_query()))()


def _words(random: np.random.Generator, count: int) -> list[str]:
    words: list[str] = random.choice(VOCABULARY, count, p=FREQUENCY / FREQUENCY.sum()).tolist()
    return words


def _fill(host: Toolhost, vectors: Vectors, random: np.random.Generator) -> int:
    """Writes the rows directly: embedding this much text would take half an hour."""
    spec = ToolSpec(name="Search", tool_name="search_benchmark", description="-", summary="-", script="0")
    tool_id = host.tools.save(spec, author="benchmark").id
    for number in range(DOCUMENTS):
        host.services.index.add(tool_id, f"{number}.txt", b"text")
    each = FRAGMENTS // DOCUMENTS
    with host.services.database.write() as session, _indexed_afterwards(session):
        for number, build in enumerate(session.scalars(select(BuildRow).filter_by(tool_id=tool_id)).all()):
            build.state, build.total, build.indexed = "ready", each, each
            texts = np.reshape(_words(random, each * WORDS_EACH), (each, WORDS_EACH)).tolist()
            rows = [
                {
                    "id": fragment_id(build.id, position),
                    "build_id": build.id,
                    "owner_id": tool_id,
                    "vector": packed(vectors[number * each + position]),
                    "text": f"{' '.join(words)} XK-{number * each + position}-B",
                }
                for position, words in enumerate(texts)
            ]
            session.execute(insert(FragmentRow), rows)
    return tool_id


@contextmanager
def _indexed_afterwards(session: Session) -> Iterator[None]:
    """PostgreSQL builds a graph or a word index in memory many times quicker than it adds to one on disk."""
    if session.get_bind().dialect.name == "sqlite":
        yield
        return
    slow = "SELECT indexname, indexdef FROM pg_indexes WHERE indexname IN ('{0}_384', '{0}_words')"
    indexes = session.execute(text(slow.format("ix_fragments_search"))).all()
    for name, _ in indexes:
        session.execute(text(f"DROP INDEX {name}"))
    yield
    session.execute(text("SET LOCAL maintenance_work_mem = '300MB'"))
    for _, definition in indexes:
        session.connection().exec_driver_sql(definition)
    # As autovacuum would within a minute.
    session.execute(text("ANALYZE"))
