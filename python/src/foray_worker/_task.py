"""What a worker's function is given, and what it returns."""

import inspect
import logging
from collections.abc import Callable, Collection, Sequence
from contextvars import ContextVar
from dataclasses import KW_ONLY, dataclass, field
from datetime import UTC, datetime
from typing import Any

from . import _wire as wire
from ._bus import Bus
from ._errors import Permanent, StepError
from ._gate import Gate
from ._mask import Mask
from .v1 import finding_pb2, task_pb2
from .v1.finding_pb2 import Evidence, Finding

MAX_QUOTE, MAX_NOTICES = 600, 20


@dataclass(frozen=True)
class Page:
    """A stored text that findings can quote. Make one with `Task.store_page`."""

    text: str = field(repr=False)
    url: str
    title: str
    sha256: str
    fetched_at: datetime

    def cite(self, quote: str) -> Evidence:
        """Raises ValueError unless the quote is an exact stretch of the text, of up to 600 characters."""
        if not quote.strip() or len(quote) > MAX_QUOTE:
            raise ValueError(f"a quote has from 1 to {MAX_QUOTE} characters")
        if quote not in self.text:
            raise ValueError("the quote is not on the stored page")
        evidence = Evidence(quote=quote, url=self.url, title=self.title, sha256=self.sha256)
        evidence.fetched_at.FromDatetime(self.fetched_at)
        return evidence


def finding(aspect: str, value: str, *evidence: Evidence) -> Finding:
    """An answer to one of the brief's aspects. The orchestrator checks it against its evidence."""
    status = finding_pb2.FINDING_STATUS_SUPPORTED
    return Finding(aspect=aspect, value=wire.valid(value), evidence=evidence, status=status)


def not_found(aspect: str) -> Finding:
    """Says that the sources were read, and do not answer an aspect."""
    return Finding(aspect=aspect, status=finding_pb2.FINDING_STATUS_NOT_FOUND)


@dataclass
class Result:
    """What a task produced."""

    text: str = ""
    _: KW_ONLY
    findings: Sequence[Finding] = ()
    # The name of a blob from `Task.store`, for the tasks that depend on this one.
    artifact: str = ""
    # Questions that a plain goal turns out to need answered.
    leads: Sequence[str] = ()


class Task:
    """One delivery of a task. Only the kit makes one."""

    def __init__(
        self, gate: Gate, bus: Bus, mask: Mask, steps: Collection[object], log: "logging.LoggerAdapter[logging.Logger]"
    ) -> None:
        # What this task is to do; the same as brief.text.
        self.goal: str = gate.task.brief.text
        self.brief: task_pb2.Brief = gate.task.brief
        # The outcomes of the tasks that this one depends on.
        self.inputs: Sequence[task_pb2.Input] = gate.task.inputs
        # False if the study asks for no chat model.
        self.model_allowed: bool = gate.task.model != "none"
        # Carries the ids of the run, the task and the trace.
        self.log = log
        self._gate, self._bus, self._mask, self._steps = gate, bus, mask, steps
        self._notices: list[str] = []

    def notice(self, line: str) -> None:
        """Adds a line for the user to the run. Equal lines are shown once, and those after the first 20 counted."""
        line = wire.valid(line)
        if line not in self._notices:
            self._notices.append(line)

    def _shown_notices(self) -> list[str]:
        omitted = len(self._notices) - MAX_NOTICES
        if omitted <= 0:
            return self._notices
        count = f"Further notices of the task {self._gate.task.address.task_id} left out: {omitted}."
        return [*self._notices[:MAX_NOTICES], count]

    async def store(self, data: bytes) -> str:
        """Keeps a blob and returns its name, the hex SHA-256 of data."""
        return await self._bus.put_blob(data)

    async def load(self, name: str) -> bytes:
        """Returns a stored blob, such as an input's artifact or an evidence's page."""
        return await self._bus.blob(name)

    async def store_page(self, text: str, *, url: str, title: str = "", fetched_at: datetime | None = None) -> Page:
        """Stores a text, with secrets masked. `url` is an http, https or file URL, or "tool:NAME"."""
        if not url.startswith(("http://", "https://", "file:", "tool:")):
            raise ValueError('a page\'s url is an http, https or file URL, or "tool:NAME"')
        text, when = self._mask.text(text), (fetched_at or datetime.now(UTC)).astimezone(UTC)
        return Page(text, self._mask.text(url), self._mask.text(title), await self.store(text.encode()), when)

    def _failure(self, e: BaseException) -> StepError:
        """Gives an exception the short form that is recorded."""
        line = self._mask.line
        if isinstance(e, StepError):
            return StepError(line(e.why), code=line(e.code), advice=line(e.advice), transient=e.transient, used=e.used)
        self.log.debug("a step failed", exc_info=e)
        return StepError(line(f"{type(e).__name__}: {e}"))


current: ContextVar[Task] = ContextVar("foray_task")


def current_task() -> Task:
    """Returns the task that this code runs for."""
    if (task := current.get(None)) is None:
        raise RuntimeError("a step can be called only from within a worker's function (in a test, call its .function)")
    return task


def require_async(function: Callable[..., object]) -> None:
    if not inspect.iscoroutinefunction(function):
        raise TypeError(f"{function!r} must be an async def (call blocking code with asyncio.to_thread)")


def begin(step: object, function: Callable[..., object], args: tuple[Any, ...], kwargs: Any) -> tuple[Task, str]:
    """Returns the current task, and a call's arguments by name as canonical JSON."""
    task, name = current_task(), function.__name__
    if step not in task._steps:
        raise Permanent(f"{name} is not among the worker's tools and models (list it in @worker)")
    try:
        return task, wire.canonical(inspect.signature(function).bind(*args, **kwargs).arguments)
    except (TypeError, ValueError) as e:
        raise StepError(f"{name}: {e}", code="bad_arguments", advice="Mend the arguments and call again.") from None
