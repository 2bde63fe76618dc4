"""Spans, as a collector on loopback receives them over OTLP."""

import pytest
from opentelemetry import trace
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.support.model_servers import OpenAIServer, Thought, call
from tests.support.personas import store_body, store_persona
from tests.support.scripts import run_body
from tests.support.web_server import Reply
from toolhost import Toolhost, tool


@pytest.fixture
def collector(home, web_server, monkeypatch):
    web_server.on("/v1/traces", b"")
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", web_server.url)
    # So that all spans come in one batch, when the host closes.
    monkeypatch.setenv("OTEL_BSP_SCHEDULE_DELAY", "600000")
    return web_server


def received(collector):
    batches = [ExportTraceServiceRequest.FromString(request.body) for request in collector.requests]
    return [resource for batch in batches for resource in batch.resource_spans]


def spans_of(collector):
    spans = [
        span for resource in received(collector) for scope in resource.scope_spans for span in scope.spans
    ]
    return sorted(spans, key=lambda span: span.start_time_unix_nano)


def attributes(holder):
    return {one.key: getattr(one.value, one.value.WhichOneof("value")) for one in holder.attributes}


@tool
def in_python(text: str) -> str:
    return text


def test_a_turn_is_one_trace_with_its_requests_and_runs_and_no_content(collector):
    with Toolhost() as host, OpenAIServer() as model:
        model.add_to(host.services)
        store_body(host, "nested", "throw new Error(llm.generate('PRIVATE prompt'))")
        store_persona(host, system_prompt="PRIVATE", tools=["nested"], allowed_groups=["everyone"])
        calls = [Thought("PRIVATE"), call("nested"), call("in_python", text="PRIVATE")]
        model.will(calls, "PRIVATE", "PRIVATE answer")
        host.chat("Helper", "PRIVATE question", tools=[in_python], context={"feature_name": "PRIVATE"})

    spans = spans_of(collector)
    names = {span.span_id: span.name for span in spans}
    assert [(span.name, names.get(span.parent_span_id)) for span in spans] == [
        ("invoke_agent Helper", None),
        ("chat test-model", "invoke_agent Helper"),
        ("execute_tool nested", "invoke_agent Helper"),
        ("chat test-model", "execute_tool nested"),
        ("execute_tool in_python", "invoke_agent Helper"),
        ("chat test-model", "invoke_agent Helper"),
    ]
    assert len({span.trace_id for span in spans}) == 1
    assert (attributes(spans[1])["gen_ai.usage.input_tokens"], attributes(spans[2])["error.type"]) == (
        11,
        "script",
    )
    assert not any(b"PRIVATE" in request.body for request in collector.requests)
    assert attributes(received(collector)[0].resource)["service.name"] == "toolhost"
    assert isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider)


def test_a_failed_request_gives_its_kind_and_not_its_words(collector, monkeypatch):
    monkeypatch.setenv("OTEL_SERVICE_NAME", "tools-eu")
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_HEADERS", "x-team=search")
    with Toolhost() as host, OpenAIServer() as model:
        model.add_to(host.services)
        model.will(Reply("PRIVATE", 401))
        run_body(host, "llm.generate('a')")
    assert [attributes(span)["error.type"] for span in spans_of(collector)] == ["model", "model"]
    (request,) = collector.requests
    assert (b"PRIVATE" in request.body, request.headers["x-team"]) == (False, "search")
    assert attributes(received(collector)[0].resource)["service.name"] == "tools-eu"


@pytest.mark.parametrize(
    ("name", "value"),
    [("SDK_DISABLED", "True"), ("TRACES_EXPORTER", "none"), ("TRACES_SAMPLER", "always_off")],
)
def test_the_standard_settings_turn_spans_off(collector, monkeypatch, name, value):
    monkeypatch.setenv(f"OTEL_{name}", value)
    with Toolhost() as host:
        assert run_body(host, "return 1").output == 1
    assert collector.requests == []


def test_an_exporter_that_is_not_installed_is_named_and_stops_nothing(collector, monkeypatch, caplog):
    monkeypatch.setenv("OTEL_TRACES_EXPORTER", "zipkin_json")
    with Toolhost() as host:
        assert run_body(host, "return 1").output == 1
    assert "zipkin_json, which is not installed" in caplog.text
