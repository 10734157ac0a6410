"""Takes one delivery from claim to result."""

import asyncio
import contextlib
import logging
import os
import time
import traceback
from collections.abc import MutableMapping
from secrets import token_hex
from typing import Any

from opentelemetry import context

from . import _wire as wire
from ._bus import Bus
from ._errors import BusError, Conflict, Draining, Interrupted, LostBlob, Permanent, Revoked, StepError, Stop
from ._gate import Gate
from ._journal import Journal
from ._link import log
from ._mask import Mask
from ._queue import Verdict
from ._spans import Spans, lost, trace_id, within
from ._task import Result, Task, current
from ._worker import Worker
from .v1 import task_pb2 as pb
from .v1.study_pb2 import Brakes

# How many deliveries of an attempt may die without progress.
MAX_CRASHES = 4
# How many make a task a suspect. A task that kills its worker takes those beside
# it along, and they come back together, so a worker runs one suspect at a time.
SUSPECT_CRASHES = 2
# How long past its deadline, in seconds, a task may take to put its result together.
OVERTIME = 120


class _TaskLog(logging.LoggerAdapter[logging.Logger]):
    def process(self, msg: Any, kwargs: MutableMapping[str, Any]) -> tuple[Any, MutableMapping[str, Any]]:
        return f"{msg} " + " ".join(f"{name}={value}" for name, value in (self.extra or {}).items()), kwargs


class Deliverer:
    """Serves one kind in one process. No call starts once `draining` is set; those in flight end with `cut`."""

    def __init__(self, worker: Worker, bus: Bus, spans: Spans, draining: asyncio.Event, cut: asyncio.Future[None]):
        self.id = f"{worker.kind}-{token_hex(4).upper()}"
        self._worker, self._bus, self._spans, self._draining, self._cut = worker, bus, spans, draining, cut
        self._mask = Mask([*worker.secrets, *bus.link.settings.secrets()])
        self._suspect = asyncio.Lock()

    async def deliver(self, task: pb.Task, sent_by: str) -> Verdict:
        a, brakes = task.address, self._worker._brakes_for(task.brakes)
        ids = {"run_id": a.run_id, "trace_id": trace_id(task), "task_id": a.task_id, "attempt": a.attempt}
        journal, logger = Journal(self._bus, a), _TaskLog(log, ids)
        tools = [t.name for t in self._worker.tools if brakes.tools[t.name] > 0]
        claim = pb.JournalEntry(
            claim=pb.JournalEntry.Claim(worker_id=self.id, nonce=os.urandom(8), sent_by=sent_by, tools=tools)
        )
        try:
            async with contextlib.AsyncExitStack() as held:
                claimed = await journal.seize(claim, lambda: journal.over() or journal.crashes() >= SUSPECT_CRASHES)
                if not claimed and not journal.over():
                    # It waits unclaimed, so that another's crash is not counted against it.
                    await held.enter_async_context(self._suspect)
                    if self._draining.is_set():
                        raise Draining
                    claimed = await journal.seize(claim, journal.over)
                # An attempt that is over is reported again, in case the log has forgotten it.
                result = await self._attempt(task, brakes, journal, logger) if claimed else journal.settlement()
            await self._bus.report(result)
        except Conflict:
            logger.info("the task was taken over or revoked")
            return Verdict.FENCED
        except Draining:
            logger.info("the task was handed back")
            return Verdict.HANDED_BACK
        except BusError as e:
            logger.warning("the task was handed back: %s", e)
            return Verdict.HANDED_BACK
        return Verdict.FINISHED

    async def _attempt(self, message: pb.Task, brakes: Brakes, journal: Journal, logger: _TaskLog) -> pb.Result:
        """Runs a claimed task, and closes its delivery in the journal."""
        w, mine = self._worker, journal.deliveries[-1]
        for prior in journal.deliveries[-2:-1]:
            if prior.attempt == mine.attempt and not prior.closed:
                await self._spans.emit(message, prior, prior.ended, lost("the worker stopped without a word"))
        gate = Gate(message, journal, brakes, {t.name for t in w.tools if t.once}, self._draining)
        task = Task(gate, self._bus, self._mask, {*w.tools, *w.models}, logger)
        logger.info("task started kind=%s recorded_steps=%d", w.kind, len(journal.steps))
        unpriced = [m.name for m in w.models if m._price_micros is None and (task.model_allowed or m.embeddings)]
        if message.needs_price and unpriced:
            why = f"a money cap needs the price of {unpriced[0]} (give @model a price)"
            result = pb.Result(failure=pb.Failure(message=why, code="setup", permanent=True, halts_run=True))
        elif journal.crashes(but=mine) >= MAX_CRASHES:
            result = self._failure(task, Permanent(f"the task's worker crashed {MAX_CRASHES} times"))
        else:
            result = await self._supervise(task)

        if isinstance(gate.broken, Draining):
            await journal.append(pb.JournalEntry(release=pb.JournalEntry.Release()))
            await self._spans.emit(message, mine, time.time_ns(), pb.Result(stop_reason="handed_back"))
        if isinstance(gate.broken, Revoked):
            return journal.settlement()
        if gate.broken:
            raise gate.broken
        # Whoever has fenced this delivery emits its spans and answers for the attempt.
        await journal.held()
        result.output.notices.extend(task._shown_notices())
        if gate.stopped:
            result.stop_reason, result.capped = gate.stopped.reason, gate.stopped.capped
        if gate.waits:
            result = pb.Result(waits=sorted(gate.waits, key=lambda wait: wait.arguments + wait.action_id))
        self._mask.message(result)
        journal.signed(result)
        logger.info("task ended stop_reason=%r error=%r", result.stop_reason, result.failure.message)
        # The spans go first: once the end is recorded, nobody else will emit them.
        await self._spans.emit(message, mine, time.time_ns(), result)
        if journal.steps:
            await journal.append(pb.JournalEntry(end=result))
        return result

    async def _supervise(self, task: Task) -> pb.Result:
        """Returns once the function has ended or been cancelled, and each of its steps is recorded."""
        gate, running = task._gate, asyncio.create_task(self._run(task))

        async def wait(work: asyncio.Future[Any]) -> None:
            limit = max(0, gate.deadline - time.monotonic()) + OVERTIME
            await asyncio.wait([work, gate.ended, self._cut], timeout=limit, return_when=asyncio.FIRST_COMPLETED)

        await wait(running)
        while gate.pausing() and gate.in_flight and not (gate.ended.done() or self._cut.done()):
            await wait(next(iter(gate.in_flight)))
        finished = running.done() and not running.cancelled()
        if not finished and self._cut.done():
            gate.broken = gate.broken or Draining()
        elif not finished:
            gate.time_stop()
        # Calls that the task left behind are cut and recorded, and no more may start.
        gate.end()
        running.cancel()
        await asyncio.gather(*gate.in_flight, return_exceptions=True)
        return running.result() if finished else pb.Result()

    async def _run(self, task: Task) -> pb.Result:
        gate = task._gate
        current.set(task)
        context.attach(within(gate.task, gate.journal.deliveries[-1], wire.AGENT_SPAN))
        try:
            return pb.Result(output=_output(await self._worker.function(task)))
        except BaseException as e:
            return self._failure(task, e)

    def _failure(self, task: Task, e: BaseException) -> pb.Result:
        while isinstance(e, BaseExceptionGroup):  # from a TaskGroup; a real failure outweighs a stop
            e = next((one for one in e.exceptions if not isinstance(one, Stop)), e.exceptions[0])
        if isinstance(e, Stop):
            task._gate.stop(e.reason, e.capped)
            return pb.Result()
        failure = pb.Failure(message=self._mask.line(str(e)), code="failed", permanent=isinstance(e, Permanent))
        if isinstance(e, StepError):
            if e.code in (wire.REJECTED, wire.UNKNOWN_OUTCOME):  # another attempt would meet the same answer
                failure.code, failure.permanent = e.code, True
        elif isinstance(e, LostBlob) and task.inputs:
            failure.code, failure.permanent = wire.INPUT_LOST, True
        elif not isinstance(e, Permanent):
            failure.message = self._mask.line(f"{type(e).__name__}: {e}")
            if not isinstance(e, Interrupted | asyncio.CancelledError):
                task.log.error("the task failed\n%s", self._mask.text("".join(traceback.format_exception(e))))
        return pb.Result(failure=failure)


def _output(returned: object) -> pb.Output:
    if returned is None or isinstance(returned, str):
        returned = Result(returned or "")
    if not isinstance(returned, Result):
        raise Permanent(f"a worker returns a Result, a str or None, not {type(returned).__name__}")
    return pb.Output(
        text=wire.valid(returned.text),
        findings=returned.findings,
        artifact=returned.artifact,
        leads=map(wire.valid, returned.leads),
    )
