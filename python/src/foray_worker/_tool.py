"""Tools: steps that are counted by the call, and that a person may have to approve."""

import functools
import json
import re
from collections.abc import Awaitable, Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Generic, ParamSpec, TypeVar

from . import _wire as wire
from ._errors import Interrupted, StepError, Stop
from ._gate import Gate, Intent, Outcome, answer_of, failed
from ._spans import TOOL_NAME
from ._task import Task, begin, current_task, require_async
from .v1.study_pb2 import Usage
from .v1.task_pb2 import STEP_KIND_TOOL
from .v1.wait_pb2 import VERDICT_REJECTED, WAIT_KIND_CALL, WAIT_KIND_QUESTION, Answer, Wait

P = ParamSpec("P")
R = TypeVar("R")

# Bounds the arguments that a person is asked to read.
MAX_REVIEW_BYTES = 256 << 10


@dataclass(frozen=True)
class _Action:
    """One occurrence of a tool call, with a person's word on it if they were asked."""

    id: str
    answer: Answer | None


_action: ContextVar[_Action] = ContextVar("foray_action")


def action_id() -> str:
    """Names the call that a tool is being run for.

    It stays the same across review, retry and crash, so a receiver can use it to drop a repeat.
    """
    if (action := _action.get(None)) is None:
        raise RuntimeError("action_id can be called only from within a tool")
    return action.id


@dataclass(eq=False)
class Tool(Generic[P, R]):
    """A function whose calls pass the gate. Make one with `tool`."""

    function: Callable[P, Awaitable[R]]
    name: str
    cost_micros: int
    timeout: float
    tries: int
    review: bool
    once: bool
    free: bool

    def __post_init__(self) -> None:
        require_async(self.function)
        if not re.fullmatch("[A-Za-z0-9_-]{1,64}", self.name):
            raise ValueError(f"tool {self.name!r}: name it with up to 64 letters, digits, dashes and underscores")
        if self.cost_micros < 0 or self.timeout <= 0 or self.tries < 1:
            raise ValueError(f"tool {self.name}: cost_micros is from 0, timeout above 0, and tries from 1")
        functools.update_wrapper(self, self.function)

    async def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        task, arguments = begin(self, self.function, args, kwargs)
        gate, key = task._gate, wire.step_key("tool", self.name, arguments)
        gate.occurrences[key] += 1
        name = wire.action_id(gate.task.address, key, gate.occurrences[key])
        action = _Action(name, next((w.answer for w in gate.task.answered if w.action_id == name), None))
        # A rejected call was never made, so it uses up no recorded outcome.
        if action.answer and action.answer.verdict == VERDICT_REJECTED:
            raise _rejection(action.answer)
        if (out := gate.replay(key)) is None:
            if action.answer is None:
                self._seek_consent(gate, action, arguments)
            intent = Intent(
                key=key,
                kind=STEP_KIND_TOOL,
                name=self.name,
                request=task._mask.json(arguments),
                reserved=self._usage(self.cost_micros),
                attributes={TOOL_NAME: self.name},
            )
            out = await gate.step(
                intent, self.timeout, lambda: self._execute(task, action, lambda: self.function(*args, **kwargs))
            )
        answer: R = answer_of(out)
        return answer

    def _usage(self, cost_micros: int) -> Usage:
        return Usage(tool_calls=0 if self.free else 1, cost_micros=cost_micros)

    def _seek_consent(self, gate: Gate, action: _Action, arguments: str) -> None:
        """Returns if the call needs nobody's word."""
        if self is ask_person:
            wait = _question(arguments)
            if gate.task.no_questions:
                return
        elif not self.review and self.name not in gate.task.review_tools:
            return
        elif len(arguments.encode()) > MAX_REVIEW_BYTES:
            why = f"a call that needs review may have {MAX_REVIEW_BYTES >> 10} KiB of arguments"
            raise StepError(why, code="too_large", advice="Send less.")
        else:
            text = f"Call {self.name}?"
            wait = Wait(kind=WAIT_KIND_CALL, text=text, tool=self.name, arguments=arguments, required=self.review)
        wait.action_id = action.id
        # Nobody is asked about a call that the brake would stop.
        if gate.tool_calls[self.name] + sum(w.tool == wait.tool for w in gate.waits) < gate.brakes.tools[self.name]:
            gate.waits.append(wait)
        raise Interrupted if gate.waits else gate.stop("tool:" + self.name)

    async def _execute(self, task: Task, action: _Action, call: Callable[[], Awaitable[R]]) -> Outcome:
        """Runs a call to its end, through transient errors."""
        _action.set(action)
        failures = 0
        while True:
            try:
                return self._answer(task, await call())
            except (Exception, SystemExit) as e:
                # A step of its own was not let through. That is no failure, but a once tool may have had its effect.
                if isinstance(e, Stop) and not self.once:
                    raise
                failure = task._failure(e)
            failures += 1
            if not failure.transient or failures >= self.tries:
                return failed(failure, self._usage(0))
            await task._gate.back_off(failures)

    def _answer(self, task: Task, result: R) -> Outcome:
        usage = self._usage(self.cost_micros)
        try:
            return Outcome(response=task._mask.json(wire.to_json(result)), usage=usage)
        except (TypeError, ValueError, RecursionError) as e:
            # The call was made, so one that must happen once is not made again.
            code = wire.UNKNOWN_OUTCOME if self.once else "bad_result"
            return failed(task._failure(StepError(f"{self.name} must return a JSON value: {e}", code=code)), usage)


def tool(
    *,
    name: str = "",
    cost_micros: int = 0,
    timeout: float = 30,
    tries: int = 3,
    review: bool = False,
    once: bool = False,
    free: bool = False,
) -> Callable[[Callable[P, Awaitable[R]]], Tool[P, R]]:
    """Makes an async function a tool. Its arguments and its result must be JSON values.

    Args:
        cost_micros: The price of a successful call, in millionths of a dollar.
        timeout: Bounds a call in seconds, its retries included.
        tries: How often a transient StepError is tried.
        review: Each call waits until a person has approved its arguments.
        once: For an effect that must not happen twice. After a crash or a timeout
            the call is not repeated: it fails with the code "unknown_outcome".
        free: Calls do not count against the run's cap on tool calls.
    """
    return lambda function: Tool(function, name or function.__name__, cost_micros, timeout, tries, review, once, free)


def _rejection(answer: Answer) -> StepError:
    why = "a person rejected this call" + (f": {answer.text}" if answer.text else "")
    return StepError(
        "nobody approved this call in time" if answer.expired else why,
        code=wire.REJECTED,
        advice="Do not repeat it. Heed the reason, or go on without it.",
    )


def _question(arguments: str) -> Wait:
    q = json.loads(arguments)
    wait = Wait(kind=WAIT_KIND_QUESTION, text=q["question"], choices=q.get("choices"), default_answer=q["default"])
    if not wait.text.strip() or not wait.default_answer.strip():
        raise StepError("give a question and a default", code="bad_arguments")
    if len("".join([wait.text, wait.default_answer, *wait.choices]).encode()) > 4000 or len(wait.choices) > 10:
        raise StepError("ask more briefly, with at most 10 choices", code="bad_arguments")
    return wait


@tool(free=True)
async def ask_person(question: str, *, default: str, choices: Sequence[str] = ()) -> str:
    """Asks the person who started the run; `default` is taken if nobody answers. The waiting task holds no worker."""
    if (answer := _action.get().answer) is None:
        current_task().notice(f'Nobody was asked "{question}", so the answer was taken to be "{default}".')
    return answer.text if answer and answer.text else default
