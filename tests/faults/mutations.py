"""Inputs that are almost right, since a parser turns pure noise away at its first line."""

import copy
from contextlib import contextmanager

from hypothesis import settings
from hypothesis import strategies as st

from tests.faults.effort import sized
from toolhost.errors import ToolhostError, UnavailableError

fuzzing = settings(settings.get_profile("seeded"), max_examples=sized(60, 1500))

AWKWARD = [
    "",
    " ",
    "\0",
    "\ud800",
    "\n",
    "é",
    "٣",
    "²",
    "-1",
    "NaN",
    "Infinity",
    "9" * 30,
    "9" * 5000,
    "x" * 3000,
    "%",
    "'",
    '"',
    "\\",
]
ODD_VALUES = [
    None,
    True,
    0,
    -1,
    1.5,
    2**31,
    2**63,
    10**400,
    float("nan"),
    float("inf"),
    [],
    {},
    [[]],
    [None],
    [{}],
]


def phrases(*words):
    """Text put together from a format's own words, awkward ones and any characters."""
    own = st.sampled_from(words)
    return st.lists(st.one_of(own, own, st.sampled_from(AWKWARD), st.characters()), max_size=10).map("".join)


@st.composite
def mutants(draw, original, *words):
    """A JSON document with a few members removed, renamed, replaced or put in each other's place."""
    document = copy.deepcopy(original)
    texts = st.sampled_from([*AWKWARD, *words])
    for _ in range(draw(st.integers(1, 3))):
        places = st.sampled_from(list(_places(document)) or [({"": None}, "")])
        holder, key = draw(places)
        match draw(st.sampled_from(["remove", "rename", "text", "text", "odd", "odd", "copy"])):
            case "rename" if isinstance(holder, dict):
                holder[draw(texts)] = holder.pop(key)
            case "text":
                holder[key] = draw(texts)
            case "odd":
                holder[key] = copy.deepcopy(draw(st.sampled_from(ODD_VALUES)))
            case "copy":
                other, other_key = draw(places)
                holder[key] = copy.deepcopy(other[other_key])
            case _:
                del holder[key]
    return document


def _places(value):
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        yield from _places(value[key])


@st.composite
def damaged(draw, original):
    """Bytes with a few stretches cut out or overwritten."""
    data = bytearray(original)
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(data)))
        data[start : start + draw(st.integers(0, 8))] = draw(st.binary(max_size=4))
    return bytes(data)


@contextmanager
def may_refuse():
    """A ToolhostError is an answer, unless it blames the database. Any other exception is a fault."""
    try:
        yield
    except UnavailableError:
        raise
    except ToolhostError:
        pass
