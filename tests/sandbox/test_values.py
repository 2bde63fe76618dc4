import json

from hypothesis import given
from hypothesis import strategies as st

from toolhost.sandbox.values import Encoded, to_parts
from toolhost.sandbox.wire import BLOB, LARGE_STRING

TEXTS = st.builds(
    lambda unit, length: (unit * length)[:length],
    st.text('a"\\\n', min_size=1, max_size=3),
    st.sampled_from([0, 5, LARGE_STRING // 2, LARGE_STRING - 1, LARGE_STRING]),
)


@given(st.lists(TEXTS | st.dictionaries(st.sampled_from(["a", BLOB]), TEXTS), max_size=3))
def test_a_value_is_sent_alike_with_and_without_its_text(value):
    assert to_parts((Encoded(value, json.dumps(value, separators=(",", ":"))),)) == to_parts((value,))
