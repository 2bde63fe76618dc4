from datetime import UTC, datetime

import pytest
from pydantic import ValidationError

from toolhost.personas.conversations import ConversationFilter
from toolhost.tools.run_history import RunFilter

pytestmark = pytest.mark.parametrize("kind", [ConversationFilter, RunFilter])


@pytest.mark.parametrize("text", ["2027-03-01T10:00", "2027-03-01T12:00+02:00"])
def test_a_time_is_utc_unless_it_has_an_offset(kind, text):
    assert kind(since=text).since == datetime(2027, 3, 1, 10, tzinfo=UTC)


@pytest.mark.parametrize("text", ["0001-01-01T00:00+10:00", "9999-12-31T23:59-10:00"])
def test_a_time_at_the_edge_of_the_calendar_is_refused(kind, text):
    with pytest.raises(ValidationError, match="the year must be"):
        kind(until=text)
