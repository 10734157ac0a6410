"""Model calls: steps that reserve the most that they can use, and are charged what they did."""

import functools
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Generic, ParamSpec, TypeVar

from . import _wire as wire
from ._errors import StepError, Tokens
from ._gate import Intent, Outcome, answer_of, failed
from ._spans import MAX_TOKENS, PROVIDER, REQUEST_MODEL
from ._task import Task, begin, require_async
from .v1.study_pb2 import Usage
from .v1.task_pb2 import STEP_KIND_CHAT, STEP_KIND_EMBEDDINGS

P = ParamSpec("P")
R = TypeVar("R")


@dataclass(eq=False)
class Model(Generic[P, R]):
    """A function that calls a model, and whose calls pass the gate. Make one with `model`."""

    function: Callable[P, Awaitable[tuple[R, Tokens]]]
    name: str
    most: Tokens | Callable[..., Tokens]
    # Micro-dollars for a million tokens of input and of output, if known.
    _price_micros: tuple[int, int] | None
    timeout: float
    embeddings: bool

    def __post_init__(self) -> None:
        require_async(self.function)
        if not all(self.name.partition("/")):
            raise ValueError(f"model {self.name!r}: name it as PROVIDER/NAME")
        if self.timeout <= 0 or min(self._price_micros or (0,)) < 0:
            raise ValueError(f"model {self.name}: a price is from 0, and timeout above 0")
        functools.update_wrapper(self, self.function)

    async def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        task, arguments = begin(self, self.function, args, kwargs)
        if not task.model_allowed and not self.embeddings:
            raise StepError("the study asks for no model", code="no_model")
        # Two functions may ask one model different things with the same arguments.
        gate, key = task._gate, wire.step_key("model", f"{self.name} {self.function.__name__}", arguments)
        most = self.most if isinstance(self.most, Tokens) else self.most(*args, **kwargs)
        provider, _, name = self.name.partition("/")
        failures = 0
        while True:  # each try may be billed, so each is a step
            if (out := gate.replay(key)) is None:
                if failures:
                    await gate.back_off(failures)
                intent = Intent(
                    key=key,
                    kind=STEP_KIND_EMBEDDINGS if self.embeddings else STEP_KIND_CHAT,
                    name=self.name,
                    request=task._mask.json(arguments),
                    reserved=self._usage(most),
                    attributes={PROVIDER: provider, REQUEST_MODEL: name, MAX_TOKENS: str(most.output)},
                )
                out = await gate.step(
                    intent, self.timeout, lambda: self._execute(task, most, lambda: self.function(*args, **kwargs))
                )
            try:
                answer: R = answer_of(out)
                return answer
            except StepError as e:
                failures += 1
                if not e.transient or failures >= gate.brakes.errors:
                    raise

    def _usage(self, t: Tokens) -> Usage:
        if t == Tokens():
            return Usage()
        price = self._price_micros or (0, 0)
        cost = -(-(t.input * price[0] + t.output * price[1]) // 1_000_000)
        return Usage(
            model_calls=1,
            input_tokens=t.input,
            output_tokens=t.output,
            cached_tokens=t.cached,
            reasoning_tokens=t.reasoning,
            cost_micros=cost if t.cost_micros is None else t.cost_micros,
            cost_unknown=self._price_micros is None and t.cost_micros is None,
        )

    async def _execute(self, task: Task, used: Tokens, call: Callable[[], Awaitable[tuple[R, Tokens]]]) -> Outcome:
        try:
            match await call():
                case (reply, Tokens() as used):
                    # A reply may have to go back to its model as it came, so nothing is masked on a guess.
                    return Outcome(response=task._mask.known(wire.to_json(reply)).encode(), usage=self._usage(used))
            raise TypeError(f"{self.function.__name__} must return its reply and Tokens")
        except (Exception, SystemExit) as e:
            failure = task._failure(e)
            return failed(failure, self._usage(failure.used or used))


def model(
    name: str,
    *,
    most: Tokens | Callable[..., Tokens],
    price: tuple[float, float] | None = None,
    timeout: float = 120,
    embeddings: bool = False,
) -> Callable[[Callable[P, Awaitable[tuple[R, Tokens]]]], Model[P, R]]:
    """Makes a step of an async function that calls a model once, and returns the reply and the Tokens used.

    Its arguments and the reply must be JSON values. Callers get the reply alone.

    Args:
        name: PROVIDER/NAME, under which usage is shown.
        most: The most that a call can use, or a function from the call's arguments to that.
        price: Dollars for a million tokens of input and of output. A run with a money cap needs it.
        timeout: Bounds one try, in seconds.
    """
    micros = None if price is None else (round(price[0] * 1e6), round(price[1] * 1e6))
    return lambda function: Model(function, name, most, micros, timeout, embeddings)
