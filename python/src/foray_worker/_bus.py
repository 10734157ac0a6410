"""Streams, blobs and records. Every operation survives a reconnection."""

import asyncio
import base64
import json
import re
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, TypeVar

from google.protobuf.message import DecodeError

from . import _wire as wire
from ._errors import BusError, Conflict, LostBlob, Unreadable
from ._link import Away, Denied, Link, NoResponders, log
from .v1.task_pb2 import JournalEntry, Result, Task

T = TypeVar("T")
Record = TypeVar("Record", Task, Result, JournalEntry)

# How long an operation is retried, in seconds, before its caller is told.
PATIENCE = 60
# The longest pause between the tries of a write that waits for room.
FULL_PAUSE = 5.0
# A chunk of this age is written again when it is stored again, so that it is not collected.
RENEWAL = timedelta(hours=12)
NO_MESSAGE, STREAM_EXISTS, NO_STREAM, WRONG_SEQUENCE = 10037, 10058, 10059, 10071
# No peers, not assigned, unavailable, not the leader, Raft, offline twice, and a write still being replicated twice.
_TRANSIENT = {10005, 10007, 10008, 10009, 10041, 10118, 10119, 10163, 10164}
# The account's limit, and the server's twice.
_FULL = {10002, 10023, 10047}
# A stream's own limit and a full disk share a code with other failures.
_STORE_FAILED = 10077
_NO_ROOM = "maximum|no space left|not enough space|quota exceeded|file too large"


class Full(Away):
    """The server has no room."""


class Refused(BusError):
    def __init__(self, code: int, description: str) -> None:
        super().__init__(description)
        self.code = code


@dataclass
class Stored:
    position: int
    data: bytes
    headers: dict[str, str]
    time: datetime


def header(headers: Mapping[str, str] | None, name: str) -> str:
    """Reads a header in any letter case."""
    return next((value for key, value in (headers or {}).items() if key.lower() == name.lower()), "")


class Bus:
    def __init__(self, link: Link) -> None:
        self.link = link
        self._refused_at: dict[str, float] = {}

    async def ask(self, subject: str, body: object, headers: dict[str, str] | None = None, timeout: float = 10) -> Any:
        """Makes one request of JetStream."""
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        reply = json.loads(await self.link.request(subject, data, headers, timeout))
        if not (error := reply.get("error")):
            return reply
        status, code, text = error.get("code", 0), error.get("err_code", 0), error.get("description", "")
        # A server that is stopping or stepping down passes its inner error on.
        stopping = status >= 500 and re.search("closed|raft:|stream not valid|shutting down", text)
        if code in _FULL or (code == _STORE_FAILED and re.search(_NO_ROOM, text)):
            raise Full(text)
        raise Away(text) if code in _TRANSIENT or status == 429 or stopping else Refused(code, text)

    async def persist(self, operation: Callable[[float], Awaitable[T]]) -> T:
        """Repeats an operation, which is given a timeout, while the server is away or full.

        A full one is waited for without limit, so that an answer which has been paid for is not dropped.
        """
        # A request that reaches a server as it dies gets no answer, so the first tries are short in a cluster.
        give_up, pause, timeout = time.monotonic() + PATIENCE, 0.01, 2.0 if self.link.clustered else 10.0
        longest = 0.5
        while True:
            try:
                return await operation(timeout)
            except Full as e:
                if longest < FULL_PAUSE:
                    log.warning("NATS is full; waiting until it has room: %s", e)
                give_up, longest = time.monotonic() + PATIENCE, FULL_PAUSE
            except Away:
                if time.monotonic() > give_up:
                    raise
            await asyncio.sleep(pause)
            pause, timeout = min(2 * pause, longest), min(1.5 * timeout, 10)

    def stream_config(self, name: str) -> dict[str, Any]:
        s = self.link.settings
        replicas = (s.nats_replicas or (3 if self.link.clustered else 1)) if s.nats else 1
        config = {"name": name, "storage": "file", "num_replicas": replicas, "retention": "limits"}
        if name == wire.BLOBS:
            return config | {"subjects": ["foray.blob.>"], "max_msgs_per_subject": 1, "compression": "s2"}
        if name.startswith(wire.JOURNAL):
            return config | {"subjects": [f"foray.journal.{name.removeprefix(wire.JOURNAL)}.>"]}
        subject = "foray.task.>" if name == wire.TASKS else "foray.result.>"
        return (
            config | {"subjects": [subject], "retention": "workqueue"} | ({} if s.nats else {"persist_mode": "async"})
        )

    async def create_stream(self, name: str, timeout: float) -> None:
        """Leaves alone one that exists. One that this user may not create is waited for."""
        missing = f"the stream {name} does not exist, and this user may not create it (see docs/operator/nats.md)"
        # The server logs each refusal, so one is believed for a while.
        if name in self._refused_at and time.monotonic() - self._refused_at[name] < PATIENCE:
            raise Away(missing)
        try:
            await self.ask(f"$JS.API.STREAM.CREATE.{name}", self.stream_config(name), None, timeout)
        except Denied:
            self._refused_at[name] = time.monotonic()
            log.warning("%s", missing)
            raise Away(missing) from None
        except Refused as e:
            if e.code != STREAM_EXISTS:
                raise

    async def publish(
        self, stream: str, subject: str, data: bytes, headers: Mapping[str, str], after: int | None = None
    ) -> int:
        """Stores a message. With `after`, raises Conflict unless the subject's last message is at that position."""
        expect = {} if after is None else {"Nats-Expected-Last-Subject-Sequence": str(after)}

        async def once(timeout: float) -> int:
            try:
                return int((await self.ask(subject, data, {**headers, **expect}, timeout))["seq"])
            except NoResponders:  # the stream is gone, or has no leader
                await self.create_stream(stream, timeout)
                raise
            except Refused as e:
                if e.code == WRONG_SEQUENCE:
                    raise Conflict from None
                raise

        return await self.persist(once)

    async def get(self, stream: str, subject: str, after: int = 0) -> Stored | None:
        """Returns the subject's next message. It asks the stream's leader, so it sees every acknowledged write."""
        api, body = f"$JS.API.STREAM.MSG.GET.{stream}", {"seq": after + 1, "next_by_subj": subject}
        try:
            m = (await self.persist(lambda timeout: self.ask(api, body, None, timeout)))["message"]
        except Refused as e:
            if e.code in (NO_MESSAGE, NO_STREAM):
                return None
            raise
        lines = (line.partition(":") for line in base64.b64decode(m.get("hdrs", "")).decode().split("\r\n")[1:])
        headers = {name: value.strip() for name, _, value in lines if name}
        return Stored(m["seq"], base64.b64decode(m.get("data", "")), headers, datetime.fromisoformat(m["time"]))

    async def put_blob(self, data: bytes) -> str:
        name = wire.blob_name(data)
        for i, chunk in enumerate(wire.chunks(data)):
            subject = wire.chunk_subject(name, i)
            try:
                await self.publish(wire.BLOBS, subject, chunk, {}, after=0)
            except Conflict:
                have = await self.get(wire.BLOBS, subject)
                if have is None or datetime.now(UTC) - have.time > RENEWAL:
                    await self.publish(wire.BLOBS, subject, chunk, {})
        return name

    async def blob(self, name: str) -> bytes:
        if not re.fullmatch("[0-9a-f]{64}", name):
            raise LostBlob(f"{name[:80]!r} is not the name of a blob")
        chunks: list[bytes] = []
        while not chunks or len(chunks[-1]) == wire.CHUNK_BYTES:
            chunk = await self.get(wire.BLOBS, wire.chunk_subject(name, len(chunks)))
            if chunk is None:
                raise LostBlob(f"blob {name[:12]} does not exist")
            chunks.append(chunk.data)
        data = b"".join(chunks)
        if wire.blob_name(data) != name:
            raise BusError(f"blob {name[:12]} is damaged: its hash differs")
        return data

    async def pack(self, record: Task | Result | JournalEntry) -> tuple[bytes, dict[str, str]]:
        """Encodes a record of any size; a large one travels as a blob."""
        data = record.SerializeToString(deterministic=True)
        if len(data) <= wire.CHUNK_BYTES:
            return data, {}
        return b"", {wire.BLOB_HEADER: await self.put_blob(data)}

    async def unpack(self, kind: type[Record], data: bytes, headers: Mapping[str, str] | None) -> Record:
        if name := header(headers, wire.BLOB_HEADER):
            data = await self.blob(name)
        try:
            record = kind.FromString(data)
        except DecodeError as e:
            raise Unreadable(f"unreadable message: {e}") from None
        if record.format > wire.FORMAT:
            raise BusError(f"the data has format {record.format}, and this kit reads up to {wire.FORMAT} (upgrade it)")
        return record

    async def report(self, result: Result) -> None:
        await self.publish(wire.RESULTS, wire.result_subject(result.address), *await self.pack(result))
