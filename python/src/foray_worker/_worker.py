"""A kind of worker: what it announces, and the brakes of its tasks."""

import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from . import _wire as wire
from ._errors import Tokens
from ._model import Model
from ._task import Result, Task, require_async
from ._tool import Tool, ask_person
from .v1.study_pb2 import Amount, Brakes
from .v1.task_pb2 import Announcement

Function = Callable[[Task], Awaitable[Result | str | None]]

UNLIMITED = (2**63 - 1) // 16
# What one call is taken to need reserved, when that depends on its arguments.
FLOOR = Tokens(24_000, 2_048)


@dataclass(frozen=True, kw_only=True)
class Appetite:
    """What a task usually uses. It sets the kind's share of a budget. Tokens count only if the kind has a model."""

    input_tokens: int = 4000
    output_tokens: int = 800
    tool_calls: int = 5
    # These are added for each aspect of the brief.
    input_tokens_per_aspect: int = 0
    output_tokens_per_aspect: int = 0


@dataclass(frozen=True)
class Worker:
    """A kind of worker. Make one with `worker`."""

    function: Function
    kind: str
    description: str
    tools: Sequence[Tool[..., Any]]
    models: Sequence[Model[..., Any]]
    brakes: Brakes
    appetite: Appetite
    secrets: Sequence[str] = field(repr=False)

    def __post_init__(self) -> None:
        require_async(self.function)
        if not re.fullmatch("[a-z][a-z0-9-]{0,39}", self.kind):
            raise ValueError(f"worker kind {self.kind!r}: use up to 40 lower-case letters, digits and dashes")
        if self.kind in ("plan", "search", "summarize", "report", "check", "deliver"):
            raise ValueError(f"the kind {self.kind!r} is built in (choose another)")
        if isinstance(self.secrets, str):  # it would be read as its letters, and nothing masked
            raise TypeError(f"worker {self.kind}: secrets is a list of values")
        if not all(isinstance(t, Tool) for t in self.tools) or not all(isinstance(m, Model) for m in self.models):
            raise TypeError(f"worker {self.kind}: make its tools with @tool() and its models with @model(...)")
        if len({t.name for t in self.tools}) < len(self.tools):
            raise ValueError(f"worker {self.kind} has two tools of one name")

    def _brakes_for(self, study: Brakes) -> Brakes:
        """Layers the kit's defaults, the kind's and the study's."""
        brakes = Brakes(errors=3, tokens=400_000, cost_micros=UNLIMITED)
        brakes.time.FromSeconds(600)
        brakes.tools.update({t.name: 2 if t is ask_person else 60 for t in self.tools})
        for layer in self.brakes, study:
            if layer.HasField("time"):
                brakes.ClearField("time")  # a merge would mix the seconds of one with the nanoseconds of the other
            brakes.MergeFrom(layer)
        return brakes

    def _announcement(self) -> Announcement:
        a = Announcement(
            format=wire.FORMAT, kind=self.kind, description=self.description, tools=[t.name for t in self.tools]
        )
        for m in {m.name: m for m in self.models}.values():
            # As "strong", it would be taken for the main model of the whole pool.
            entry = a.models.add(alias="embedding" if m.embeddings else "own", name=m.name)
            if m._price_micros:
                entry.input_price, entry.output_price = m._price_micros
        want, dearest = self.appetite, max((t.cost_micros for t in self.tools), default=0)

        def dearest_of(tokens: Callable[[Model[..., Any]], Tokens]) -> Amount:
            usages = [m._usage(tokens(m)) for m in self.models]
            return Amount(
                cost_micros=max((u.cost_micros for u in usages), default=0),
                tokens=max((u.input_tokens + u.output_tokens for u in usages), default=0),
            )

        a.typical.CopyFrom(dearest_of(lambda _: Tokens(want.input_tokens, want.output_tokens)))
        a.typical_per_aspect.CopyFrom(
            dearest_of(lambda _: Tokens(want.input_tokens_per_aspect, want.output_tokens_per_aspect))
        )
        a.floor.CopyFrom(dearest_of(lambda m: m.most if isinstance(m.most, Tokens) else FLOOR))
        a.typical.tool_calls = want.tool_calls if self.tools else 0
        a.floor.tool_calls = min(1, a.typical.tool_calls)
        a.typical.cost_micros += dearest
        a.typical_per_aspect.cost_micros += dearest
        a.floor.cost_micros = max(a.floor.cost_micros, dearest)
        return a


def worker(
    kind: str,
    description: str,
    *,
    tools: Sequence[Tool[..., Any]] = (),
    models: Sequence[Model[..., Any]] = (),
    brakes: Brakes | None = None,
    appetite: Appetite | None = None,
    secrets: Sequence[str] = (),
) -> Callable[[Function], Worker]:
    """Makes a worker of an async function that does one task, and returns a Result or its text.

    Args:
        kind: The name that plans use.
        description: Tells the planner what tasks of this kind do.
        tools, models: The steps that a task may call.
        brakes: The kind's defaults. Unset ones are 10 minutes, 400,000 tokens,
            3 tries of a model call, 60 calls of each tool and 2 questions.
        secrets: Values to mask wherever they turn up.
    """
    return lambda function: Worker(
        function, kind, description, tools, models, brakes or Brakes(), appetite or Appetite(), secrets
    )
