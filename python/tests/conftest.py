"""A real nats-server for each test, and a rig that stands where the orchestrator does."""

import asyncio
import contextlib
import inspect
import os
import re
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import foray_worker as foray
import nats
import pytest
from foray_worker import _wire as wire
from foray_worker._bus import Bus
from foray_worker._journal import Journal
from foray_worker._link import Link
from foray_worker._settings import Settings
from foray_worker.v1 import task_pb2 as pb
from google.protobuf.json_format import ParseDict

ROOT = Path(__file__).parents[2]
# Only turns a hang into a failure.
PATIENCE = 180
TRACEPARENT = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch, tmp_path):
    for name in list(os.environ):
        if name.startswith(("FORAY_", "OTEL_", "LANGSMITH_", "LANGCHAIN_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "python/src"))


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    """Runs an async test, and then ends what its rig started."""
    if not inspect.iscoroutinefunction(pyfuncitem.obj):
        return None
    args = {name: pyfuncitem.funcargs[name] for name in inspect.signature(pyfuncitem.obj).parameters}

    async def run():
        async with asyncio.timeout(PATIENCE), args["rig"].ends:
            await pyfuncitem.obj(**args)

    asyncio.run(run())
    return True


@pytest.fixture(scope="session")
def nats_program(tmp_path_factory):
    """Builds the server at the version in go.mod, unless one is installed."""
    if program := shutil.which("nats-server"):
        return program
    program = tmp_path_factory.mktemp("bin") / "nats-server"
    subprocess.run(["go", "build", "-o", program, "github.com/nats-io/nats-server/v2"], cwd=ROOT, check=True)
    return program


@pytest.fixture
def rig(nats_program, tmp_path):
    return Rig(nats_program, tmp_path)


async def until(holds):
    """Waits for a state that nothing announces."""
    while not (await state if inspect.isawaitable(state := holds()) else state):
        await asyncio.sleep(0.01)


def make_task(task_id="t", attempt=1, kind="crm", **fields):
    address = {"run_id": "r", "run_key": "r-1", "pool": "default", "kind": kind, "task_id": task_id, "attempt": attempt}
    grant = {"cost_micros": 10**6, "tokens": 10**5, "tool_calls": 100}
    return ParseDict({"format": 1, "address": address, "grant": grant, "traceparent": TRACEPARENT} | fields, pb.Task())


class Rig:
    def __init__(self, program, folder):
        self.program, self.folder, self.ends = program, folder, contextlib.AsyncExitStack()
        self.url = self.server = None

    def start_server(self, settings="", port=-1):
        config = self.folder / "nats.conf"
        config.write_text(f'listen: "127.0.0.1:{port}"\njetstream {{ store_dir: "{self.folder}" }}\n{settings}')
        self.server = server = subprocess.Popen([self.program, "-c", config], stderr=subprocess.PIPE, text=True)
        self.ends.callback(lambda: (server.kill(), server.wait()))
        log = ""
        for line in server.stderr:
            log += line
            if "Server is ready" in line:
                threading.Thread(target=server.stderr.read, daemon=True).start()
                self.address = re.search(r"client connections on (\S+)", log)[1]
                return
        pytest.fail(log)

    async def start(self, settings="", login="", **options):
        """Starts a server, and connects as its orchestrator."""
        self.start_server(settings)
        return await self.connect(login, **options)

    async def connect(self, login="", **options):
        self.url = f"nats://{self.address}"
        link = Link(Settings(nats=f"nats://{login}{self.address}", **options))
        link.open()
        self.ends.push_async_callback(link.close)
        self.bus = Bus(link)
        self.nc = await nats.connect(link.settings.nats, reconnect_time_wait=0.05, **link.settings.options())
        self.ends.push_async_callback(self.nc.close)
        self.results, self.replies = asyncio.Queue(), asyncio.Queue()
        await self.nc.subscribe("foray.result.>", cb=self.results.put)
        await self.nc.subscribe("$JS.ACK.>", cb=self.replies.put)
        await self.sync()
        for stream in wire.TASKS, wire.RESULTS, wire.BLOBS, wire.JOURNAL + "crm":
            await self.bus.persist(lambda timeout, stream=stream: self.bus.create_stream(stream, timeout))
        return self

    async def sync(self):
        """Returns once the server has all that `nc` sent. The client's flush can overtake that."""
        await self.nc.request("$JS.API.INFO", timeout=PATIENCE)

    async def serve(self, function, *flags, **spec):
        """Starts a worker of the kind crm, and returns a function that stops it."""
        if self.url is None:
            await self.start()
        stop, args = asyncio.Event(), flags if "--data-dir" in flags else ["--nats", self.url, *flags]
        serving = asyncio.create_task(
            foray.serve(foray.worker("crm", "A test.", **spec)(function), stop=stop, args=args)
        )

        def finish():
            stop.set()
            return serving

        self.ends.push_async_callback(finish)
        return finish

    async def spawn(self, script, *flags, **env):
        process = await asyncio.create_subprocess_exec(
            sys.executable, script, "--nats", self.url, *flags, env=os.environ | env
        )

        async def end():
            with contextlib.suppress(ProcessLookupError):
                process.kill()
            await process.wait()

        self.ends.push_async_callback(end)
        return process

    async def send(self, task):
        a = task.address
        data, headers = await self.bus.pack(task)
        subject = f"{wire.queue_subject(a.pool, a.kind)}.{a.run_key}.{a.task_id}.{a.attempt}"
        await self.bus.publish(wire.TASKS, subject, data, headers | {"Traceparent": TRACEPARENT})

    async def result(self):
        msg = await self.results.get()
        return await self.bus.unpack(pb.Result, msg.data, msg.headers)

    async def do(self, **fields):
        await self.send(make_task(**fields))
        return await self.result()

    async def reply(self):
        """Returns a worker's next verdict on a message."""
        while (data := (await self.replies.get()).data) == b"+WPI":
            pass
        return data.split()[0].decode()

    async def journal(self, **fields):
        journal = Journal(self.bus, make_task(**fields).address)
        await journal.read()
        return journal

    async def write(self, *entries, **fields):
        """Appends to a journal, as another process would."""
        journal = await self.journal(**fields)
        for entry in entries:
            await journal.append(entry if isinstance(entry, pb.JournalEntry) else ParseDict(entry, pb.JournalEntry()))
