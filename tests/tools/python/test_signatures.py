from __future__ import annotations

from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from decimal import Decimal
from enum import Enum, IntEnum
from typing import Annotated, Any, Literal

import pytest
from pydantic import BaseModel, ConfigDict, Field

from toolhost import ToolContext, tool
from toolhost.errors import ArgumentsError, InvalidError
from toolhost.tools.python import collect_tools


class Unit(Enum):
    CELSIUS = "c"
    KELVIN = "k"


class Level(IntEnum):
    LOW = 1


@dataclass
class Person:
    """Someone in a family.

    Attributes:
        name: As in the passport.
    """

    name: str
    born: date | None
    children: list[Person] = field(default_factory=list)


class Order(BaseModel):
    model_config = ConfigDict(strict=True)

    order_id: int = Field(alias="id", description="From the receipt", gt=0)
    placed: datetime
    buyer: Person | None = None


def signature_of(function):
    return collect_tools([function])[0].signature


def received(hint, value):
    seen = []

    def probe(x):
        seen.append(x)

    probe.__annotations__["x"] = hint
    collect_tools([tool(probe)])[0].call({"x": value}, ToolContext())
    return seen[0]


def test_the_name_description_and_schema_come_from_the_function():
    @tool
    def weather(city: Annotated[str, "Its English name"], context: ToolContext, days: int | None, unit=1.5):
        """Tells the weather.

        Use it for forecasts.

        Args:
            city: Overridden.
            days: How far ahead.
        """

    signature = signature_of(weather)
    assert (signature.tool_name, signature.description) == (
        "weather",
        "Tells the weather.\n\nUse it for forecasts.",
    )
    assert signature.input_schema() == {
        "type": "object",
        "properties": {
            "city": {"type": "string", "description": "Its English name"},
            "days": {"type": "integer", "description": "How far ahead."},
            "unit": {"type": "number", "default": 1.5},
        },
        "required": ["city"],
    }


def test_what_is_given_overrides_what_is_derived():
    @tool(name="add-up", description="Adds.", returns=Annotated[int, "The sum"], parallel_safe=True)
    def plus(a: int, b: int):
        """Ignored."""

    signature = signature_of(plus)
    assert (signature.tool_name, signature.parallel_safe) == ("add-up", True)
    assert signature.description_for_model == "Adds.\n\nReturns: integer. The sum"


@pytest.mark.parametrize(
    ("hint", "sent", "expected"),
    [
        (Unit, "k", Unit.KELVIN),
        (Level, "1", Level.LOW),
        (Literal["a", "b"], "b", "b"),
        (float, "2", 2.0),
        (int, "1234567890123456789", 1234567890123456789),
        (Decimal, 19.99, Decimal("19.99")),
        (set[Unit], '["c", "c"]', {Unit.CELSIUS}),
        (tuple[str, int], ["a", 1], ("a", 1)),
        (list[list[int]], [["1"]], [[1]]),
        (list[int | None], [1, None], [1, None]),
        (dict[int, Unit], {"1": "c"}, {1: Unit.CELSIUS}),
        (dict, {"a": None}, {"a": None}),
        (str | list[str], ["a"], ["a"]),
        (Any, {"a": 1}, {"a": 1}),
        (int | None, None, None),
        (
            Person,
            {"name": "A", "children": [{"name": "B", "born": "2020-02-29"}]},
            Person("A", None, [Person("B", date(2020, 2, 29))]),
        ),
        (dict[str, list[Person]], {"k": [{"name": "A", "born": None}]}, {"k": [Person("A", None)]}),
    ],
)
def test_the_function_receives_real_instances(hint, sent, expected):
    assert repr(received(hint, sent)) == repr(expected)


def test_a_pydantic_model_keeps_its_aliases_and_its_own_rules():
    order = received(Order, {"id": "7", "placed": "2026-01-31T09:30:00Z", "buyer": {"name": "A"}})
    assert order == Order(id=7, placed=datetime(2026, 1, 31, 9, 30, tzinfo=UTC), buyer=Person("A", None))
    with pytest.raises(ArgumentsError, match="x: id: Input should be greater than 0"):
        received(Order, {"id": 0, "placed": "2026-01-31"})


def test_fields_of_classes_are_described():
    @tool
    def ship(order: Order): ...

    schema = signature_of(ship).input_schema()
    assert schema["properties"]["order"]["properties"]["id"]["description"] == "From the receipt"
    person = schema["$defs"]["Person"]
    assert (person["description"], person["required"]) == ("Someone in a family.", ["name"])
    assert person["properties"]["name"]["description"] == "As in the passport."


def test_a_class_defined_inside_a_function_can_be_named():
    @dataclass
    class Link:
        following: Link | None = None

    class Chain:
        @tool
        def has_more(self, link: Link):
            return isinstance(link.following, Link)

    assert collect_tools([Chain()])[0].call({"link": {"following": {}}}, ToolContext()) is True


def test_a_field_as_a_default_gives_the_description_and_the_default():
    @tool
    def page(size: int = Field(20, description="Rows", le=50)):
        return size

    (found,) = collect_tools([page])
    assert (found.signature.parameters[0].description, found.call({}, ToolContext())) == ("Rows", 20)


@pytest.mark.parametrize(
    ("hint", "cause"),
    [
        (bytes, "x: a model cannot send a bytes"),
        (Literal["a", 1], "all strings"),
        ("Lost", "'Lost' is not defined"),
    ],
)
def test_a_type_that_a_model_cannot_send_is_refused(hint, cause):
    with pytest.raises(InvalidError, match=f"@tool probe: .*{cause}"):
        received(hint, 1)
