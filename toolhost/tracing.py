"""OpenTelemetry spans of turns, model requests and runs. They hold names, ids and counts, and no content.

The provider is toolhost's own and not the global one, to which the model SDKs would write prompts.
"""

from __future__ import annotations

import logging
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING

from toolhost.errors import ToolhostError

if TYPE_CHECKING:
    from opentelemetry import trace
    from opentelemetry.sdk.trace.export import SpanExporter

logger = logging.getLogger(__name__)

Attributes = Mapping[str, str | int | float | tuple[str, ...] | None]
_PROTOCOLS = {"http/protobuf": "otlp_proto_http", "grpc": "otlp_proto_grpc"}


def configured_tracer() -> Tracer | None:
    """None unless the standard settings say where spans go. Only then is OpenTelemetry imported."""
    has_endpoint = _setting("EXPORTER_OTLP_TRACES_ENDPOINT") or _setting("EXPORTER_OTLP_ENDPOINT")
    chosen = _setting("TRACES_EXPORTER") or ("otlp" if has_endpoint else "")
    exporters = [name for part in chosen.split(",") if (name := part.strip()) not in ("", "none")]
    return Tracer(exporters) if exporters and _setting("SDK_DISABLED") != "true" else None


class Span:
    def __init__(self, span: trace.Span) -> None:
        self.native = span

    def note(self, attributes: Attributes) -> None:
        self.native.set_attributes({name: value for name, value in attributes.items() if value is not None})

    def fail(self, kind: str) -> None:
        """By its kind alone, since an error's message may quote anything."""
        from opentelemetry.trace import StatusCode

        self.native.set_attribute("error.type", kind)
        self.native.set_status(StatusCode.ERROR)


class Tracer:
    def __init__(self, exporters: list[str]) -> None:
        from opentelemetry.sdk.resources import OTELResourceDetector, Resource
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor

        resource = Resource.create({"service.name": "toolhost"}).merge(OTELResourceDetector().detect())
        self._provider = TracerProvider(resource=resource)
        for name in exporters:
            if exporter := _exporter(name):
                self._provider.add_span_processor(BatchSpanProcessor(exporter))
        self._tracer = self._provider.get_tracer("toolhost")

    def close(self) -> None:
        self._provider.shutdown()

    @contextmanager
    def span(self, operation: str, subject: str, parent: Span | None) -> Iterator[Span]:
        """It is never made the current span, since a turn's generator may pass between threads."""
        from opentelemetry import trace

        kind = trace.SpanKind.CLIENT if operation == "chat" else trace.SpanKind.INTERNAL
        context = trace.set_span_in_context(parent.native) if parent else None
        span = Span(self._tracer.start_span(f"{operation} {subject}", context, kind))
        span.note({"gen_ai.operation.name": operation})
        try:
            yield span
        except Exception as error:
            span.fail(error.code if isinstance(error, ToolhostError) else "internal")
            raise
        finally:
            span.native.end()


def _setting(name: str) -> str:
    return os.environ.get(f"OTEL_{name}", "").strip().lower()


def _exporter(name: str) -> SpanExporter | None:
    from importlib.metadata import entry_points

    if name == "otlp":
        protocol = _setting("EXPORTER_OTLP_TRACES_PROTOCOL") or _setting("EXPORTER_OTLP_PROTOCOL")
        name = _PROTOCOLS.get(protocol or "http/protobuf", protocol)
    for found in entry_points(group="opentelemetry_traces_exporter", name=name):
        exporter: SpanExporter = found.load()()
        return exporter
    # A platform often sets these variables for every process, which must not keep toolhost from starting.
    logger.warning(
        "No spans go to the exporter %s, which is not installed. Install its package, "
        "or use OTLP with OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf.",
        name,
    )
    return None
