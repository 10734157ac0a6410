"""The connection to NATS. It has a thread of its own, so that a task that blocks its event loop stops no heartbeat."""

import asyncio
import contextlib
import logging
import random
import re
import threading
import time
from collections.abc import Awaitable, Callable, Coroutine
from pathlib import Path
from typing import Any, TypeVar

import nats.errors
from nats.aio.client import Client

from ._errors import BusError
from ._settings import Settings

log = logging.getLogger("foray")
T = TypeVar("T")


class Away(BusError):
    """A fault that may go away when the server is back."""


class NoResponders(Away):
    pass


class Denied(BusError):
    pass


async def run_on(loop: asyncio.AbstractEventLoop, work: Coroutine[Any, Any, T]) -> T:
    return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, loop))


async def wait_for(event: asyncio.Event, seconds: float) -> None:
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()


class Link:
    """Reconnects for ever. Only `open`, `close` and `request` may be called from another loop than `loop`.

    The client's own reconnection is off: an embedded server moves to another
    port and token, and nothing written for one connection may be sent on the next.
    """

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.loop = asyncio.new_event_loop()
        self.client: Client | None = None
        self.connected = asyncio.Event()
        self.clustered = False
        # Called with each new connection.
        self.greeters: list[Callable[[Client], Awaitable[None]]] = []
        self._closing = False
        # The requests in flight, by their subject in lower case, which is how a refusal names it.
        self._pending: dict[asyncio.Future[BusError], str] = {}
        self._thread = threading.Thread(target=self.loop.run_forever, name="foray-bus", daemon=True)

    def open(self) -> None:
        self._thread.start()
        self._keeper = asyncio.run_coroutine_threadsafe(self._keep(), self.loop)

    async def close(self) -> None:
        await run_on(self.loop, self._close())
        self.loop.call_soon_threadsafe(self.loop.stop)
        self._thread.join()
        self.loop.close()

    async def _close(self) -> None:
        self._closing = True
        if client := self.client:
            with contextlib.suppress(nats.errors.Error, OSError):
                async with asyncio.timeout(2):
                    await client.flush(1)  # acknowledgements only; a lost one is redelivered
                    await client.close()
        if rest := asyncio.all_tasks() - {asyncio.current_task()}:
            for task in rest:
                task.cancel()
            await asyncio.wait(rest, timeout=1)

    async def _keep(self) -> None:
        said, said_at = "", 0.0
        while not self._closing:
            lost = asyncio.Event()
            try:
                client = await self._dial(lost)
            except Exception as e:
                why = _advice(e)
                if why != said or time.monotonic() - said_at > 30:
                    said, said_at = why, time.monotonic()
                    log.warning("waiting for NATS: %s", why)
                await asyncio.sleep(0.25)
                continue
            # The client keeps the server's INFO to itself.
            self.client, self.clustered, said = client, bool(client._server_info.get("cluster")), ""
            self.connected.set()
            log.info("connected to NATS")
            with contextlib.suppress(nats.errors.Error, OSError):
                for greet in list(self.greeters):
                    await greet(client)
            while not lost.is_set() and not client.is_closed:
                await wait_for(lost, 1)  # a close that fails halfway calls nobody back
            self.client = None
            self.connected.clear()
            self._fail(Away("the connection to NATS was lost"))
            if not self._closing:
                log.warning("lost the connection to NATS; reconnecting")

    async def _dial(self, lost: asyncio.Event) -> Client:
        s, client, faults = self.settings, Client(), []

        async def on_error(e: Exception) -> None:
            refused = re.search(r'permissions violation for publish to "(.*?)"', str(e).lower())
            if not client.is_connected:
                faults.append(e)
            elif refused:
                if not self._fail(Denied(f"this user may not publish to {refused[1]}"), refused[1]):
                    log.warning("this user may not publish to %s (see docs/operator/nats.md)", refused[1])
            elif not isinstance(e, nats.errors.StaleConnectionError):
                log.warning("NATS reported an error: %s", e)

        async def on_close() -> None:
            lost.set()

        if s.nats:
            url, options = random.choice(s.urls()), s.options()
        else:
            try:
                address, token = (Path(s.data_dir) / "server").read_text().split(" ")
            except (FileNotFoundError, ValueError):
                raise BusError(f"no server runs in {s.data_dir} (start foray serve, or give --nats)") from None
            url, options = "nats://" + address, {"token": token}
        try:
            await client.connect(
                url,
                name="foray",
                allow_reconnect=False,
                max_reconnect_attempts=1,
                reconnect_time_wait=0,
                ping_interval=5,
                error_cb=on_error,
                closed_cb=on_close,
                **options,
            )
        except BaseException as e:
            with contextlib.suppress(Exception):
                await client.close()
            if isinstance(e, nats.errors.NoServersError) and faults:
                raise faults[-1] from None
            raise
        return client

    def _fail(self, why: BusError, subject: str | None = None) -> bool:
        waiting = [f for f, asked in self._pending.items() if subject in (None, asked) and not f.done()]
        for fault in waiting:
            fault.set_result(why)
        return bool(waiting)

    async def send(self, subject: str, data: bytes, reply: str = "") -> None:
        """Publishes what may be lost."""
        if self.client:
            with contextlib.suppress(nats.errors.Error, OSError):
                await self.client.publish(subject, data, reply)

    async def request(self, subject: str, data: bytes, headers: dict[str, str] | None, timeout: float) -> bytes:
        return await run_on(self.loop, self._request(subject, data, headers, timeout))

    async def _request(self, subject: str, data: bytes, headers: dict[str, str] | None, timeout: float) -> bytes:
        if self.client is None:
            raise Away("not connected to NATS")
        fault: asyncio.Future[BusError] = self.loop.create_future()
        self._pending[fault] = subject.lower()
        reply = asyncio.create_task(self.client.request(subject, data, timeout, headers=headers or None))
        try:
            ends: list[asyncio.Future[Any]] = [reply, fault]
            await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
            if not reply.done():
                raise fault.result()
            return reply.result().data
        except nats.errors.NoRespondersError:
            raise NoResponders(f"nothing answers on {subject} (is JetStream turned on?)") from None
        except nats.errors.MaxPayloadError:
            raise BusError("NATS refuses a message of 512 KiB (raise its max_payload to 1 MiB)") from None
        except (nats.errors.Error, OSError) as e:
            raise Away(f"no answer on {subject}: {e}") from None
        finally:
            reply.cancel()
            del self._pending[fault]


def _advice(e: Exception) -> str:
    text = str(e) or type(e).__name__
    if isinstance(e, BusError | ValueError) and not isinstance(e, OSError):
        return text
    if re.search("authoriz|authentic", text, re.IGNORECASE):
        return f"{text} (check the user and password, or the credentials file)"
    if re.search("tls|ssl|secure", text, re.IGNORECASE):
        return f"{text} (check the TLS settings of both sides)"
    return f"{text} (start it)"
