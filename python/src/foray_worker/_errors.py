"""How a step or a task can end without an answer."""

from dataclasses import KW_ONLY, dataclass


@dataclass(frozen=True)
class Tokens:
    """What a model call may use, or did. `cached` is part of `input`, and `reasoning` of `output`."""

    input: int = 0
    output: int = 0
    _: KW_ONLY
    cached: int = 0
    reasoning: int = 0
    # Millionths of a dollar, in place of what the model's price gives.
    cost_micros: int | None = None

    def __post_init__(self) -> None:
        for n in (self.input, self.output, self.cached, self.reasoning, self.cost_micros or 0):
            if not isinstance(n, int) or not 0 <= n < 2**40:
                raise ValueError(f"Tokens takes whole numbers from zero, not {n!r}")


class StepError(Exception):
    """A failed step. A step's function may raise one; any other exception of its becomes one.

    `transient` has the call tried again. `used` is what a failed model call was
    billed; without it, the call is charged all that it reserved.
    """

    def __init__(
        self, why: str, *, code: str = "failed", advice: str = "", transient: bool = False, used: Tokens | None = None
    ) -> None:
        super().__init__(why)
        self.why, self.code, self.advice, self.transient, self.used = why, code, advice, transient, used


class Stop(Exception):
    """A brake or a cap did not let a step through. Catch it to return the best result so far.

    `reason` is "tokens", "cost", "time", "tool_calls" or "tool:NAME". `capped`
    says that it was the run's budget, not one of the task's own brakes.
    """

    def __init__(self, reason: str, *, capped: bool = False) -> None:
        whose = "the run's cap" if capped else "the task's brake"
        super().__init__(f"{whose} on {reason} was reached")
        self.reason, self.capped = reason, capped


class Permanent(Exception):
    """Fails a task for good. After any other exception it is tried again."""


class Interrupted(BaseException):
    """Unwinds a delivery that cannot go on. It passes `except Exception`, as a cancellation does."""


class BusError(Exception):
    """NATS refused, or stayed away."""


class Conflict(BusError):
    """Another writer appended first."""


class Unreadable(BusError):
    """A message that no build can read, or whose blob is missing."""


class LostBlob(Unreadable):
    """A blob that the bus does not hold."""


class Draining(Exception):
    """The worker is stopping."""


class Revoked(Exception):
    """The attempt was ended from outside, and nobody else has claimed the task."""
