"""A worker's process."""

import asyncio
import contextlib
import logging
import signal
import socket
import sys
from collections.abc import Sequence
from importlib import metadata
from typing import NoReturn

from ._bus import Bus
from ._deliver import Deliverer
from ._link import Link, log, run_on
from ._queue import Queue
from ._settings import Settings, parse
from ._spans import Spans, exporter_from_env
from ._worker import Worker


def main(*workers: Worker) -> NoReturn:
    """Reads the flags and the FORAY_ variables, serves until SIGTERM or Ctrl-C, and exits."""
    try:
        settings, spans = _configure(workers, None)
    except ValueError as e:
        print(f"error: {e}", file=sys.stderr)
        sys.exit(2)
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    log.setLevel(settings.log_level.upper())

    async def until_signal() -> None:
        loop, stop = asyncio.get_running_loop(), asyncio.Event()

        def on_signal(number: int, _: object) -> None:
            signal.signal(number, signal.SIG_DFL)  # a second one ends the process at once
            loop.call_soon_threadsafe(stop.set)

        for number in signal.SIGINT, signal.SIGTERM:
            signal.signal(number, on_signal)
        await _serve(workers, settings, spans, stop)

    asyncio.run(until_signal())
    sys.exit(0)


async def serve(*workers: Worker, stop: asyncio.Event, args: Sequence[str] = ()) -> None:
    """Is `main` for an application with an event loop of its own. `args` holds the flags.

    Once `stop` is set it starts no new call, lets those in flight finish for up
    to --drain, hands unfinished tasks back, and returns.
    """
    await _serve(workers, *_configure(workers, args), stop)


def _configure(workers: Sequence[Worker], args: Sequence[str] | None) -> tuple[Settings, Spans]:
    if not workers or not all(isinstance(w, Worker) for w in workers):
        raise TypeError("give one or more functions that are decorated with @worker(...)")
    if len({w.kind for w in workers}) < len(workers):
        raise ValueError("two workers have the same kind")
    settings = parse(args, "A foray worker. " + " ".join(f"{w.kind}: {w.description}" for w in workers))
    return settings, Spans(exporter_from_env(), _version())


def _version() -> str:
    with contextlib.suppress(metadata.PackageNotFoundError):
        return "python-" + metadata.version("foray-worker")
    return "python"


async def _serve(workers: Sequence[Worker], settings: Settings, spans: Spans, stop: asyncio.Event) -> None:
    loop, link = asyncio.get_running_loop(), Link(settings)
    bus, draining, cut = Bus(link), asyncio.Event(), loop.create_future()

    def queue_of(w: Worker) -> Queue:
        deliverer, a = Deliverer(w, bus, spans, draining, cut), w._announcement()
        a.worker_id, a.slots, a.host, a.version = deliverer.id, settings.slots, socket.gethostname(), _version()
        return Queue(bus, a, lambda task, sent_by: run_on(loop, deliverer.deliver(task, sent_by)))

    queues = [queue_of(w) for w in workers]
    link.open()
    serving = asyncio.gather(*(run_on(link.loop, q.run()) for q in queues))
    serving.add_done_callback(lambda _: stop.set())
    try:
        await stop.wait()
    finally:
        log.info("stopping")
        draining.set()
        for q in queues:
            link.loop.call_soon_threadsafe(q.stop)
        try:
            await asyncio.wait([serving], timeout=settings.drain)
            cut.set_result(None)
            await serving
        finally:
            await spans.close()
            await link.close()
