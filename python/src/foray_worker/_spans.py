"""A delivery's spans: a projection of its journal, with ids derived from its claim.

They are emitted when it ends, by its worker or by whoever fences that worker,
so a crash neither loses them nor leaves orphans.
"""

import asyncio
import contextlib
import importlib
import os
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.sdk.resources import OTELResourceDetector, Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SpanExporter
from opentelemetry.sdk.trace.id_generator import RandomIdGenerator
from opentelemetry.trace import SpanKind
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from . import _wire as wire
from ._journal import Delivery, Step
from ._link import log, wait_for
from .v1.task_pb2 import STEP_KIND_CHAT, STEP_KIND_EMBEDDINGS, Failure, Result, Task

FLUSH_SECONDS = 2
MAX_TOKENS, PROVIDER, REQUEST_MODEL = "gen_ai.request.max_tokens", "gen_ai.provider.name", "gen_ai.request.model"
TOOL_NAME, _FINISH_REASONS, _OPERATION = "gen_ai.tool.name", "gen_ai.response.finish_reasons", "gen_ai.operation.name"


def _parse(traceparent: str) -> trace.SpanContext:
    context = TraceContextTextMapPropagator().extract({"traceparent": traceparent}, Context())
    return trace.get_current_span(context).get_span_context()


def within(task: Task, delivery: Delivery, step: int) -> Context:
    """The context whose current span is that of a step, or of AGENT_SPAN."""
    root = _parse(task.traceparent)
    ids = trace.SpanContext(root.trace_id, wire.span_id(delivery.claim.nonce, step), False, root.trace_flags)
    return trace.set_span_in_context(trace.NonRecordingSpan(ids))


def trace_id(task: Task) -> str:
    return trace.format_trace_id(_parse(task.traceparent).trace_id)


def lost(why: str) -> Result:
    return Result(failure=Failure(code="lost", message=why))


def exporter_from_env() -> SpanExporter | None:
    """Follows the standard OTEL_EXPORTER_OTLP_ variables. Without an endpoint, nothing is exported."""

    def otlp(name: str) -> str:
        return os.environ.get("OTEL_EXPORTER_OTLP_TRACES_" + name) or os.environ.get("OTEL_EXPORTER_OTLP_" + name, "")

    off = os.environ.get("OTEL_SDK_DISABLED", "").lower() == "true" or os.environ.get("OTEL_TRACES_EXPORTER") == "none"
    if off or not otlp("ENDPOINT"):
        return None
    transport = {"": "http", "http/protobuf": "http", "grpc": "grpc"}.get(otlp("PROTOCOL"))
    if transport is None:
        raise ValueError(f"OTEL_EXPORTER_OTLP_PROTOCOL is {otlp('PROTOCOL')!r} (use http/protobuf or grpc)")
    try:
        module = importlib.import_module(f"opentelemetry.exporter.otlp.proto.{transport}.trace_exporter")
    except ImportError:
        raise ValueError("traces over gRPC need the kit's grpc extra (pip install './python[grpc]')") from None
    exporter: SpanExporter = module.OTLPSpanExporter()
    return exporter


class _ChosenIds(RandomIdGenerator):
    next = 0

    def generate_span_id(self) -> int:
        return self.next


class Spans:
    """Has a provider of its own, and leaves the global one to the application."""

    def __init__(self, exporter: SpanExporter | None, version: str) -> None:
        self._ids, self._rest_until, self._exporting = _ChosenIds(), 0.0, exporter is not None
        resource = Resource({"service.name": "foray", "service.version": version})
        self._provider = TracerProvider(
            resource=resource.merge(OTELResourceDetector().detect()), id_generator=self._ids, shutdown_on_exit=False
        )
        if exporter:
            self._provider.add_span_processor(BatchSpanProcessor(exporter, max_queue_size=1 << 15))
        self._tracer = self._provider.get_tracer("github.com/foray/foray")

    async def emit(self, task: Task, d: Delivery, ended: int, result: Result) -> None:
        """Exports a delivery's spans now, so that a crash cannot lose them."""
        if not self._exporting:
            return
        self._project(task, d, ended, result)
        # After a collector has been slow, it is not waited for for a minute.
        if time.monotonic() >= self._rest_until and not await _briefly(self._provider.force_flush):
            self._rest_until = time.monotonic() + 60
            log.warning("traces are not reaching the collector")

    async def close(self) -> None:
        await _briefly(self._provider.shutdown)

    def _project(self, task: Task, d: Delivery, ended: int, result: Result) -> None:
        def span(
            parent: Context,
            number: int,
            name: str,
            kind: SpanKind,
            times: tuple[int, int],
            attributes: Mapping[str, Any],
            ending: Any,
            links: Sequence[trace.Link] = (),
        ) -> Context:
            self._ids.next = wire.span_id(d.claim.nonce, number)
            s = self._tracer.start_span(name, parent, kind, attributes, links, times[0])
            if ending.HasField("failure"):
                s.set_status(trace.StatusCode.ERROR, ending.failure.message)
                s.set_attribute("error.type", ending.failure.code)
            s.end(times[1])
            return trace.set_span_in_context(s)

        a, whole = task.address, (d.began, ended)
        ids = {"foray.run.id": a.run_id, "foray.task.id": a.task_id, "foray.task.attempt": a.attempt}
        template = wire.queue_subject("{pool}", a.kind)
        messaging = ids | {
            "messaging.system": "nats",
            "messaging.operation.name": "process",
            "messaging.operation.type": "process",
            "messaging.destination.name": wire.queue_subject(a.pool, a.kind),
            "messaging.destination.template": template,
            "messaging.message.id": f"{a.run_key}.{a.task_id}.{a.attempt}",
        }
        root = trace.set_span_in_context(trace.NonRecordingSpan(_parse(task.traceparent)))
        sent = [trace.Link(sender) for sender in [_parse(d.claim.sent_by)] if sender.is_valid]
        process = span(
            root, wire.PROCESS_SPAN, "process " + template, SpanKind.CONSUMER, whole, messaging, result, sent
        )
        about = ids | {
            _OPERATION: "invoke_agent",
            "gen_ai.agent.name": a.kind,
            "gen_ai.conversation.id": f"{a.run_key}.{a.task_id}",
        }
        if result.stop_reason:
            about["foray.stop_reason"] = result.stop_reason
        agent = span(process, wire.AGENT_SPAN, "invoke_agent " + a.kind, SpanKind.INTERNAL, whole, about, result)
        for step in d.steps:
            name, kind, attributes = _describe(step)
            ending = step.outcome or lost("no outcome was recorded")
            span(agent, step.intent.step, name, kind, (step.began, step.ended), attributes, ending)


def _describe(step: Step) -> tuple[str, SpanKind, dict[str, Any]]:
    intent, used = step.intent, step.usage
    attributes: dict[str, Any] = {**intent.attributes, **(step.outcome.attributes if step.outcome else {})}
    if _FINISH_REASONS in attributes:
        attributes[_FINISH_REASONS] = [attributes[_FINISH_REASONS]]
    if attributes.get(MAX_TOKENS, "").isdecimal():
        attributes[MAX_TOKENS] = int(attributes[MAX_TOKENS])
    operation = {STEP_KIND_CHAT: "chat", STEP_KIND_EMBEDDINGS: "embeddings"}.get(intent.kind, "execute_tool")
    attributes |= {_OPERATION: operation, "foray.step": intent.step}
    if used.model_calls:
        attributes |= {
            "gen_ai.usage.input_tokens": used.input_tokens,
            "gen_ai.usage.output_tokens": used.output_tokens,
            "gen_ai.usage.cache_read.input_tokens": used.cached_tokens,
            "gen_ai.usage.reasoning.output_tokens": used.reasoning_tokens,
        }
    if not used.cost_unknown:
        attributes["foray.cost_micros"] = used.cost_micros
    if operation == "execute_tool":
        return f"{operation} {intent.name}", SpanKind.INTERNAL, attributes
    return f"{operation} {attributes.get(REQUEST_MODEL, '')}", SpanKind.CLIENT, attributes


async def _briefly(blocking: Callable[[], object]) -> bool:
    """Returns whether a call ended in time. Its thread, unlike an executor's, cannot hold up the exit."""
    loop, done = asyncio.get_running_loop(), asyncio.Event()

    def run() -> None:
        blocking()
        with contextlib.suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(done.set)

    threading.Thread(target=run, daemon=True).start()
    await wait_for(done, FLUSH_SECONDS)
    return done.is_set()
