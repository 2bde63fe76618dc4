import pytest

from tests.support.scripts import spec_of
from toolhost.errors import InvalidError
from toolhost.limits import Limits


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"tool_name": "with-dash"}, "tool_name: String should match"),
        ({"name": " "}, "name: cannot be blank"),
        ({"description": "d" * 1001}, "description: .* at most 1000"),
        ({"summary": ""}, "summary: cannot be blank"),
        ({"script": "1" * 100_001}, "script: .* at most 100000"),
        ({"secret_contracts": [{"alias": "a"}] * 2}, "aliases must be unique"),
        ({"rag_chunk_tokens": 10}, "must be less than"),
        ({"grants": ["root"]}, "grants.0"),
        ({"allowed_hosts": ["not a host"]}, "is not a host"),
        ({"limits": {"cpu_ms": 0}}, "limits.cpu_ms"),
    ],
)
def test_a_field_that_breaks_its_rule_is_named(fields, cause):
    with pytest.raises(InvalidError, match=cause):
        spec_of("1").changed(**fields)


def test_the_order_and_spelling_of_hosts_make_no_difference():
    assert spec_of("1", allowed_hosts=["B.example", "https://a.example/v1"]) == spec_of(
        "1", allowed_hosts=["a.example", "b.example"]
    )


def test_a_tool_overrides_only_the_limits_that_it_names():
    limits = spec_of("1", limits={"heap_mb": 32}).limits.applied_to(Limits(cpu_ms=500))
    assert (limits.heap_mb, limits.cpu_ms) == (32, 500)
