"""What every call of a delivery passes: brakes, reservation, intent, the call, outcome."""

import asyncio
import json
import random
import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Coroutine
from typing import Any

from opentelemetry import context

from . import _wire as wire
from ._errors import BusError, Conflict, Draining, Interrupted, Revoked, StepError, Stop
from ._journal import Journal, unconfirmed
from ._link import wait_for
from ._spans import within
from .v1.study_pb2 import Brakes, Usage
from .v1.task_pb2 import STEP_KIND_TOOL, Failure, JournalEntry, Task
from .v1.wait_pb2 import Wait

Intent = JournalEntry.Intent
Outcome = JournalEntry.Outcome
Call = Callable[[], Coroutine[Any, Any, Outcome]]

# How late, in seconds, the acknowledgement of an intent may be. A later one,
# as after a freeze or an outage, no longer shows that the task is still ours.
STALE_AFTER = 0.5


def failed(e: StepError, usage: Usage) -> Outcome:
    failure = Failure(code=e.code, message=e.why, permanent=e.code == wire.UNKNOWN_OUTCOME)
    response = {"what": e.code, "why": e.why, "try": e.advice, "retry_helps": e.transient}
    return Outcome(failure=failure, usage=usage, response=wire.to_json(response).encode())


def answer_of(out: Outcome) -> Any:
    """Returns a step's answer or raises its failure, the same whether it is new or replayed."""
    response = json.loads(out.response or b"null")
    if not out.HasField("failure"):
        return response
    more = response if isinstance(response, dict) else {}
    raise StepError(
        out.failure.message, code=out.failure.code, advice=more.get("try", ""), transient=more.get("retry_helps", False)
    )


def _unknown(usage: Usage) -> Outcome:
    why = "the call was interrupted and may have had its effect, so it is not repeated"
    return failed(StepError(why, code=wire.UNKNOWN_OUTCOME, advice="Check whether it did."), usage)


def _amount(u: Usage) -> Counter[str]:
    return Counter(cost=u.cost_micros, tokens=u.input_tokens + u.output_tokens, tool_calls=u.tool_calls)


class Gate:
    def __init__(
        self, task: Task, journal: Journal, brakes: Brakes, once: Collection[str], draining: asyncio.Event
    ) -> None:
        self.task, self.journal, self.brakes = task, journal, brakes
        self._once, self._draining = once, draining
        self._delivery = journal.deliveries[-1]
        left, capped = brakes.time.ToNanoseconds() / 1e9, False
        if task.HasField("deadline") and (until := task.deadline.ToNanoseconds() / 1e9 - time.time()) < left:
            left, capped = until, True
        self.deadline, self._deadline_capped = time.monotonic() + left, capped
        # What a person must answer before the task can go on.
        self.waits: list[Wait] = []
        # Why this delivery cannot go on; its result is then discarded.
        self.broken: Exception | None = None
        # The brake or cap that has cut work short.
        self.stopped: Stop | None = None
        self.occurrences: Counter[bytes] = Counter()
        self.tool_calls: Counter[str] = Counter()
        # Done once the calls in flight are to be cut, and no more may start.
        self.ended: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self.in_flight: set[asyncio.Task[Outcome]] = set()
        self._turn, self._model_calls = asyncio.Condition(), 0
        # This attempt and all attempts, both with open calls at their reservation.
        self._spent: Counter[str] = Counter()
        self._lifetime: Counter[str] = Counter()
        self._recorded: dict[bytes, deque[Outcome]] = defaultdict(deque)
        self._recall()

    def _recall(self) -> None:
        # An attempt that follows a wait goes on with the one that was suspended.
        first = self.task.address.attempt
        while (before := self.journal.result(first - 1)) and before.waits:
            first -= 1
        for step in self.journal.steps:
            self._lifetime.update(_amount(step.usage))
            if step.attempt == self.task.address.attempt:
                self._spent.update(_amount(step.usage))
            out = step.outcome or (_unknown(Usage()) if self._is_once(step.intent) else None)
            if out is None or out.failure.code == wire.CUT:
                continue
            # A redelivery must retrace its steps, failures too. A new attempt exists to try the failed ones again.
            if not out.HasField("failure") or step.attempt >= first or out.failure.permanent:
                self._recorded[step.intent.key].append(out)
                if step.intent.kind == STEP_KIND_TOOL:
                    self.tool_calls[step.intent.name] += 1

    def _is_once(self, intent: Intent) -> bool:
        return intent.kind == STEP_KIND_TOOL and intent.name in self._once

    def replay(self, key: bytes) -> Outcome | None:
        return self._recorded[key].popleft() if self._recorded.get(key) else None

    def stop(self, reason: str, capped: bool = False) -> Stop:
        """Notes a stop and returns it. A cap takes precedence, since a top-up can lift it."""
        stop = Stop(reason, capped=capped)
        if self.stopped is None or (capped and not self.stopped.capped):
            self.stopped = stop
        return stop

    def time_stop(self) -> Stop:
        return self.stop("time", self._deadline_capped)

    def end(self) -> None:
        if not self.ended.done():
            self.ended.set_result(None)

    def pausing(self) -> bool:
        """Whether the task will go on in another delivery, which has a use for the calls in flight."""
        return bool(self.waits) or self._draining.is_set() or isinstance(self.broken, Revoked)

    def check(self) -> None:
        """Raises why no call may start now."""
        if self.broken is None and self._draining.is_set():
            self.broken = Draining()
        if self.broken or self.waits or self.ended.done():
            raise Interrupted
        if time.monotonic() >= self.deadline:
            raise self.time_stop()

    async def back_off(self, failures: int) -> None:
        pause = 0.25 * 2 ** min(failures - 1, 5) * random.uniform(0.75, 1.25)
        await wait_for(self._draining, min(pause, self.deadline - time.monotonic()))
        self.check()

    def _lacks(self, need: Counter[str]) -> tuple[str, bool] | None:
        grant = self.task.grant
        own = {"cost": self.brakes.cost_micros, "tokens": self.brakes.tokens}
        granted = {"cost": grant.cost_micros, "tokens": grant.tokens, "tool_calls": grant.tool_calls}
        for limits, used, capped in (own, self._lifetime, False), (granted, self._spent, True):
            for part, limit in limits.items():
                if need[part] > max(0, limit - used[part]):
                    return part, capped
        return None

    async def step(self, intent: Intent, timeout: float, call: Call) -> Outcome:
        """Makes a new call. Its record is kept by a task of the gate's, which the caller's cancellation cannot tear."""
        dropped: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        step = asyncio.create_task(self._step(intent, timeout, call, dropped))
        self.in_flight.add(step)
        step.add_done_callback(self.in_flight.discard)
        step.add_done_callback(lambda step: step.cancelled() or step.exception())  # its caller may be gone
        try:
            return await asyncio.shield(step)
        except asyncio.CancelledError:
            if not self.pausing():
                dropped.set_result(None)
            raise

    async def _step(self, intent: Intent, timeout: float, call: Call, dropped: asyncio.Future[None]) -> Outcome:
        await self._open(intent, dropped)
        context.attach(within(self.task, self.journal.deliveries[-1], intent.step))
        left, running = self.deadline - time.monotonic(), asyncio.create_task(call())
        ends: list[asyncio.Future[Any]] = [running, dropped, self.ended]
        done, _ = await asyncio.wait(ends, timeout=min(timeout, left), return_when=asyncio.FIRST_COMPLETED)
        cut = Outcome(failure=Failure(code=wire.CUT, message="cut short by the deadline or a shutdown"))
        cut.usage.CopyFrom(unconfirmed(intent.reserved))  # it may have been served and billed
        held_back = None
        if running.done() and not running.cancelled():
            # An exception says that the call was held back from within, by a step of its own.
            held_back = running.exception()
            out = cut if held_back else running.result()
        else:
            running.cancel()
            if self._is_once(intent):
                out = _unknown(cut.usage)
            elif done or left <= timeout:
                out = cut
            else:
                late = StepError(f"no answer within {timeout:g}s", code="timeout", transient=True)
                out = failed(late, cut.usage)
        await self._close(intent, out)
        if out is cut:
            self.check()
            if isinstance(held_back, Stop):
                raise held_back
            raise self.time_stop() if not done else StepError("the call was cancelled", code=wire.CUT)
        return out

    async def _open(self, intent: Intent, dropped: asyncio.Future[None]) -> None:
        need, tool = _amount(intent.reserved), intent.kind == STEP_KIND_TOOL
        async with self._turn:
            # A refusal is final only once the model calls in flight have been refunded.
            await self._turn.wait_for(lambda: not self._lacks(need) or not self._model_calls)
            self.check()
            if dropped.done():
                raise Interrupted
            if tool and self.tool_calls[intent.name] >= self.brakes.tools[intent.name]:
                raise self.stop("tool:" + intent.name)
            if lack := self._lacks(need):
                raise self.stop(*lack)
            intent.step = len(self.journal.steps) + 1
            await self._write(JournalEntry(intent=intent))
            self._spent.update(need)
            self._lifetime.update(need)
            if tool:
                self.tool_calls[intent.name] += 1
            else:
                self._model_calls += 1

    async def _close(self, intent: Intent, out: Outcome) -> None:
        async with self._turn:
            if intent.kind != STEP_KIND_TOOL:
                self._model_calls -= 1
                self._turn.notify_all()
            # More than was reserved, if the caller's bound was wrong: the truth is recorded.
            for total in self._spent, self._lifetime:
                total.subtract(_amount(intent.reserved))
                total.update(_amount(out.usage))
            out.step = intent.step
            await self._write(JournalEntry(outcome=out))

    async def _write(self, entry: JournalEntry) -> None:
        """Appends to the journal; a failure ends the delivery."""
        if self.broken and not isinstance(self.broken, Draining | Revoked):
            raise Interrupted
        began = time.monotonic()
        try:
            await self.journal.append(entry)
            if entry.HasField("intent") and time.monotonic() - began > STALE_AFTER:
                await self.journal.held()
        except BusError as e:
            if isinstance(e, Conflict) and await self.journal.revoked_under(self._delivery):
                # The calls in flight are paid for, so they may end and be recorded.
                self.broken = Revoked()
                if entry.HasField("intent"):
                    raise Interrupted from None
                return await self._write(entry)
            self.broken = e
            self.end()
            raise Interrupted from None
