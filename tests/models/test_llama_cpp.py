"""A real server with a real model."""

import subprocess
from contextlib import suppress

import httpx
import pytest

from tests.support.needs import program
from tests.support.personas import store_body, store_persona
from tests.support.ports import free_ports
from tests.support.small_model import TEMPLATE, write_small_model
from tests.support.waiting import wait_until
from toolhost.models.spec import ModelSpec
from toolhost.models.usage.report import UsageQuery

# The first test may have to download the model.
pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]


@pytest.fixture(scope="module")
def llama_url(tmp_path_factory):
    server, (port,) = program("llama-server"), free_ports(1)
    weights = tmp_path_factory.mktemp("llama") / "model.gguf"
    write_small_model(weights)
    options = f"--host 127.0.0.1 --port {port} --ctx-size 2048 --threads 1 --parallel 1 --temp 0 --jinja"
    command = [server, "--model", weights, "--chat-template-file", TEMPLATE, *options.split()]

    def is_ready():
        assert process.poll() is None, "llama-server has stopped"
        with suppress(httpx.TransportError):
            return httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success

    with subprocess.Popen(command) as process:
        try:
            wait_until(is_ready, 120)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()
    weights.unlink()


@pytest.fixture
def llama(host, llama_url):
    limits = {"context_window": 2048, "max_output_tokens": 48}
    spec = ModelSpec(name="local", provider="openai", model_id="smol", base_url=llama_url, **limits)
    return host.services.models.add(spec)


def test_the_test_of_a_model_passes(host, llama):
    tested = host.services.models.test(llama)
    assert (tested.ok, "4172" in tested.message) == (True, True), tested.message


def test_a_persona_calls_its_tool_and_takes_a_second_turn(host, llama):
    place = [{"name": "place", "type": "string", "required": True, "description": "A room."}]
    store_body(host, "get_colour", "return 'violet'", description="Gives a room's colour.", parameters=place)
    store_persona(host, tools=["get_colour"], system_prompt="Use your tool, then answer.")

    first = host.chat("Helper", "What is the colour in the kitchen?")
    (run,) = first.tool_executions
    assert (run.recording.params, "violet" in first.text) == ({"place": "kitchen"}, True), first.text
    *_, done = host.stream("Helper", "Say that once more.", conversation=first.conversation_id)
    assert "violet" in done.reply.text
    total = host.services.usage.report(UsageQuery()).total
    assert (total.requests, total.estimated, total.cached_tokens > 0) == (3, 0, True)
