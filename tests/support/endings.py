"""Answers that end badly, for an `OpenAIServer`. The finish reasons and `refusal` are those of OpenAI's
chat completion object, as openai/types/chat/chat_completion.py has them."""

from threading import Event

import pytest

from tests.support.model_servers import chunk, sse
from tests.support.web_server import Reply

FIVE_WORDS = "One two three four five"
NOTICES = {
    "length": "ran out of tokens",
    "content_filter": "content filter stopped",
    "refusal": "refused to answer",
    "empty": "without an answer",
}


def answer_with(reason="stop", **fields):
    def answer(body):
        if body.get("stream"):
            return sse([*(chunk(**{name: value}) for name, value in fields.items()), chunk(reason)])
        message = {"role": "assistant", "content": None, **fields}
        return Reply({"choices": [{"index": 0, "message": message, "finish_reason": reason}]})

    return answer


def ending_in(finish):
    if finish == "refusal":
        return answer_with(refusal="I cannot help.")
    return answer_with() if finish == "empty" else answer_with(finish, content="Half a")


class Hanging:
    """Streams five words, then only comments, whose writing fails once the client has hung up."""

    def __init__(self):
        self.began, self.hung_up, self.over = Event(), Event(), Event()

    def __call__(self, _body):
        return Reply(self._lines(), headers={"Content-Type": "text/event-stream"})

    def _lines(self):
        try:
            yield from sse(chunk(content=piece) for piece in ("One two", " three four", " five")).body
            self.began.set()
            while not self.over.wait(0.05):
                yield b": waiting\n\n"
        finally:
            self.hung_up.set()


@pytest.fixture
def hanging():
    answer = Hanging()
    yield answer
    answer.over.set()
