import asyncio
import inspect
from dataclasses import dataclass
from datetime import date

import pytest

from toolhost import Context, ToolContext, tool
from toolhost.errors import ArgumentsError, InvalidError, ResultError
from toolhost.tools.python import collect_tools


class Base:
    @tool
    def inherited(self):
        return "inherited"

    @tool
    def withdrawn(self): ...


class Shop(Base):
    def __init__(self, name):
        self.name = name

    @tool
    def _private(self):
        return self.name

    @tool
    @staticmethod
    def static():
        return "static"

    @classmethod
    @tool
    def of_class(cls):
        return cls.__name__

    def withdrawn(self): ...

    @property
    def costly(self):
        raise AssertionError("evaluated")


def results(*items, arguments=None, context=None):
    return {t.signature.tool_name: t.call(arguments, context or ToolContext()) for t in collect_tools(items)}


def test_an_object_gives_all_its_decorated_methods():
    expected = {"inherited": "inherited", "_private": "A", "static": "static", "of_class": "Shop"}
    assert results(Shop("A")) == expected
    assert results(Shop("B")._private, Shop.static) == {"_private": "B", "static": "static"}


def test_a_decorated_function_is_as_it_was():
    def double(n: int):
        return n * 2

    assert tool(double) is double
    assert results(double, tool(name="twice")(double), arguments='{"n": "2"}') == {"double": 4, "twice": 4}


def test_a_bound_method_of_someone_elses_class_can_be_made_a_tool():
    class Greeter:
        def greet(self, who: str, /):
            return f"Hello {who}"

    assert results(tool(Greeter().greet), arguments={"who": "Ann"}) == {"greet": "Hello Ann"}


def test_the_context_is_injected_and_a_model_cannot_set_it():
    @tool
    def who(context: ToolContext):
        return [context.username, context.conversation_id]

    context = ToolContext.of(Context(username="ann", conversation_id="c1"))
    assert results(who, arguments={"context": {"username": "admin"}}, context=context) == {
        "who": ["ann", "c1"]
    }


def test_the_callers_deadline_does_not_hide_a_programs_own_key():
    context = ToolContext.of(Context(deadline="Friday"), 12.5)
    assert (context.deadline, context.caller_deadline) == ("Friday", 12.5)


def test_an_async_function_is_awaited_even_under_a_running_loop():
    @tool
    async def later():
        await asyncio.sleep(0)
        return 1

    async def in_a_loop():
        return results(later)

    assert inspect.iscoroutinefunction(later)
    assert results(later) == asyncio.run(in_a_loop()) == {"later": 1}


def test_a_pair_gets_checked_arguments_and_the_context_if_it_asks():
    parameters = [{"name": "n", "type": "integer"}]
    pairs = [
        ({"name": "one", "parameters": parameters}, lambda arguments: arguments),
        ({"name": "two", "parameters": parameters}, lambda _arguments, context: context.feature_name),
    ]
    assert results(*pairs, arguments={"n": "1", "more": 2}) == {"one": {"n": 1}, "two": "bot"}
    with pytest.raises(ArgumentsError):
        results(*pairs, arguments={"n": "x"})


def test_a_result_becomes_json_or_is_refused():
    @dataclass
    class Slot:
        day: date
        rooms: set
        load: float

    slot = Slot(date(2026, 1, 31), {1}, float("nan"))
    assert results(({"name": "t"}, lambda _: slot)) == {
        "t": {"day": "2026-01-31", "rooms": [1], "load": None}
    }
    with pytest.raises(ResultError, match="not JSON"):
        results(({"name": "t"}, lambda _: object()))
    with pytest.raises(ResultError, match="expected an integer"):
        results(tool(name="t", returns=int)(lambda: "one"))


@pytest.mark.parametrize(
    ("items", "cause"),
    [
        ([results], "results is not a tool"),
        ([Shop], "pass an instance"),
        ([Shop("A"), Shop("B")], "2 tools are named inherited"),
        ([({"name": "two words"}, print)], "tool_name"),
    ],
)
def test_what_cannot_be_a_tool_is_refused(items, cause):
    with pytest.raises(InvalidError, match=cause):
        collect_tools(items)
