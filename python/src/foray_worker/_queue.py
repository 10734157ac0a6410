"""A kind's presence on the bus: its announcement and its queue. All of it runs on the link's loop."""

import asyncio
import contextlib
import enum
import json
import time
from collections.abc import Awaitable, Callable
from typing import Any

import nats.errors
from nats.aio.client import Client
from nats.aio.msg import Msg

from . import _wire as wire
from ._bus import NO_STREAM, Bus, Refused, header
from ._errors import BusError, Unreadable
from ._link import Away, log, wait_for
from .v1.task_pb2 import Announcement, Task

ANNOUNCE_EVERY, PULL_FOR, PULL_HEARTBEAT = 10, 20, 2


def _nanos(seconds: float) -> int:
    return round(seconds * 1e9)


def _nak(seconds: float) -> bytes:
    return b'-NAK {"delay": %d}' % _nanos(seconds)


def _backoff(msg: Msg) -> float:
    """Returns how long a task that is handed back stays in its queue: twice as long with each delivery."""
    return min(0.1 * 2.0 ** min(msg.metadata.num_delivered - 1, 7), 10)


class Verdict(enum.Enum):
    """What becomes of a delivered task, as the reply to its message."""

    FINISHED = b"+ACK"
    HANDED_BACK = b"-NAK"
    # The message belongs to another worker now, and any reply would act on that one's delivery.
    FENCED = b""


class Queue:
    def __init__(self, bus: Bus, announcement: Announcement, work: Callable[[Task, str], Awaitable[Verdict]]) -> None:
        self._bus, self._link, self._settings = bus, bus.link, bus.link.settings
        self._announcement, self._work = announcement, work
        self._name = f"{self._settings.pool}_{announcement.kind}"
        self._running: set[asyncio.Task[None]] = set()
        self._stopping, self._freed = asyncio.Event(), asyncio.Event()
        # None wakes the pull.
        self._arrivals: asyncio.Queue[Msg | None] = asyncio.Queue()

    def stop(self) -> None:
        self._stopping.set()
        self._freed.set()
        self._arrivals.put_nowait(None)

    async def run(self) -> None:
        """Serves until `stop`, and returns once all work has."""
        announcing = asyncio.create_task(self._announce())
        opened, ready, said = False, False, ""
        while not self._stopping.is_set():
            client = self._link.client
            # Ask only for what can start now: a prefetched task would sit here without heartbeats, and be run twice.
            free = self._settings.slots - len(self._running)
            if client is None:
                await wait_for(self._link.connected, 0.1)
                continue
            if free <= 0:
                self._freed.clear()
                await self._freed.wait()
                continue
            try:
                if not opened:
                    await self._open()
                    opened, said = True, ""
                if not ready:
                    ready = True
                    log.info("ready pool=%s kind=%s slots=%d", self._settings.pool, self._announcement.kind, free)
                await self._pull(client, free)
            except (BusError, nats.errors.Error, OSError) as e:
                if not opened and str(e) != said:
                    said = str(e)
                    log.warning("cannot open the queue %s: %s", self._name, e)
                log.debug("pull interrupted: %s", e)
                await wait_for(self._stopping, 0.05 if opened else 1)
                opened = False
        await asyncio.gather(announcing, *self._running)

    async def _announce(self) -> None:
        a, pool = self._announcement, self._settings.pool

        async def say() -> None:
            await self._link.send(wire.announce_subject(pool, a.kind), a.SerializeToString())

        async def answer(roll_call: Msg) -> None:
            if not self._stopping.is_set():
                await say()
                if roll_call.reply:
                    await self._link.send(roll_call.reply, b"")

        async def greet(client: Client) -> None:
            await client.subscribe(wire.roll_call_subject(pool), cb=answer)
            await say()  # a roll call made while this process was away went unheard

        self._link.greeters.append(greet)
        if self._link.client:
            with contextlib.suppress(nats.errors.Error, OSError):
                await greet(self._link.client)
        while not self._stopping.is_set():
            await wait_for(self._stopping, ANNOUNCE_EVERY)
            if self._stopping.is_set():
                a.slots = 0
            await say()

    def consumer_config(self) -> dict[str, Any]:
        """No backoff, which replaces ack_wait, and no max_deliver, which strands a message."""
        return {
            "durable_name": self._name,
            "filter_subject": wire.queue_subject(self._settings.pool, self._announcement.kind) + ".>",
            "ack_policy": "explicit",
            "ack_wait": _nanos(self._settings.ack_wait),
            "max_ack_pending": -1,
            "max_waiting": 8192,
        }

    async def _open(self) -> None:
        """Goes straight to the consumer, so that a worker needs no right to the stream that all kinds share."""
        config = self.consumer_config()
        api = f"$JS.API.CONSUMER.CREATE.{wire.TASKS}.{self._name}.{config['filter_subject']}"
        body = {"stream_name": wire.TASKS, "config": config}
        try:
            await self._bus.ask(api, body, timeout=5)
        except Refused as e:
            if e.code != NO_STREAM:
                raise
            await self._bus.create_stream(wire.TASKS, 5)
            await self._bus.ask(api, body, timeout=5)

    async def _pull(self, client: Client, wanted: int) -> None:
        arrivals = self._arrivals = asyncio.Queue()
        ack_wait, inbox = self._settings.ack_wait, client.new_inbox()
        subscription = await client.subscribe(inbox, cb=arrivals.put)
        request = {"batch": wanted, "expires": _nanos(PULL_FOR), "idle_heartbeat": _nanos(PULL_HEARTBEAT)}
        try:
            heard = awake = time.monotonic()
            await client.publish(
                f"$JS.API.CONSUMER.MSG.NEXT.{wire.TASKS}.{self._name}", json.dumps(request).encode(), inbox
            )
            while wanted and not self._stopping.is_set():
                msg = None
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(min(ack_wait / 6, 0.5)):
                        msg = await arrivals.get()
                # What the server sent while this process stood still may be another's by now.
                # To start on it would fence that one, and waste its calls.
                if time.monotonic() - awake > ack_wait / 2:
                    raise Away("the process was suspended, so it leaves what it was sent meanwhile")
                awake = time.monotonic()
                if msg is None:
                    if client.is_closed or awake - heard > 2.5 * PULL_HEARTBEAT:
                        raise Away("the server fell silent")
                    continue
                heard, status = awake, "" if msg.reply else header(msg.headers, "Status")
                if status == "408":  # the pull expired
                    return
                if not status:
                    wanted -= 1
                    self._start(msg)
                elif status != "100":
                    raise Away(f"the pull ended with status {status}")
            if wanted:  # what is on its way to a stopping worker goes back at once
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(1):
                        await subscription.drain()  # type: ignore[no-untyped-call]
                while not arrivals.empty():
                    if (msg := arrivals.get_nowait()) and msg.reply:
                        await self._link.send(msg.reply, Verdict.HANDED_BACK.value)
        finally:
            with contextlib.suppress(nats.errors.Error, OSError):
                await subscription.unsubscribe()

    def _start(self, msg: Msg) -> None:
        def free(task: asyncio.Task[None]) -> None:
            self._running.discard(task)
            self._freed.set()

        task = asyncio.create_task(self._deliver(msg))
        self._running.add(task)
        task.add_done_callback(free)

    async def _deliver(self, msg: Msg) -> None:
        async def keep_alive() -> None:
            while True:
                await asyncio.sleep(self._settings.ack_wait / 3)
                await self._link.send(msg.reply, b"+WPI")

        beating = asyncio.create_task(keep_alive())
        try:
            task = await self._bus.unpack(Task, msg.data, msg.headers)
            if not task.HasField("address"):
                raise Unreadable("a task without an address")
            verdict = await self._work(task, header(msg.headers, "traceparent"))
            reply = _nak(_backoff(msg)) if verdict is Verdict.HANDED_BACK else verdict.value
        except Exception as e:
            # What nobody can read is dropped. Any other is left for a newer build or a better moment.
            log.error("cannot take the message on %s: %s", msg.subject, e, exc_info=not isinstance(e, BusError))
            reply = b"+TERM" if isinstance(e, Unreadable) else _nak(self._settings.ack_wait)
        finally:
            beating.cancel()
        if reply:
            await self._link.send(msg.reply, reply)  # a lost reply only means a redelivery
