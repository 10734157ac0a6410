"""The Python kit does with proto/vectors/given.json what the Go kit did."""

import asyncio
import json

import foray_worker as foray
from conftest import ROOT, until
from foray_worker import _wire as wire
from foray_worker._journal import Journal
from foray_worker._mask import Mask
from foray_worker._spans import Spans
from foray_worker.v1 import task_pb2 as pb
from google.protobuf.json_format import ParseDict
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

GIVEN, EXPECTED = (json.loads((ROOT / f"proto/vectors/{name}.json").read_bytes()) for name in ("given", "expected"))
TASK, RESULT = ParseDict(GIVEN["task"], pb.Task()), ParseDict(GIVEN["result"], pb.Result())
ENTRIES = [ParseDict(entry, pb.JournalEntry()) for entry in GIVEN["journal"]]


def test_messages():
    encoded = EXPECTED["messages"]
    messages = [TASK, RESULT, ParseDict(GIVEN["announcement"], pb.Announcement()), *ENTRIES]
    for message, text in zip(
        messages, [encoded["task"], encoded["result"], encoded["announcement"], *encoded["journal"]], strict=True
    ):
        assert type(message).FromString(bytes.fromhex(text)) == message
        # Libraries order the entries of a map as they like.
        assert sorted(message.SerializeToString()) == sorted(bytes.fromhex(text))


def test_masks():
    mask = Mask(GIVEN["secrets"])
    assert [mask.text(text) for text in GIVEN["texts"]] == EXPECTED["texts"]
    assert [json.loads(mask.json(doc)) for doc in GIVEN["documents"]] == list(map(json.loads, EXPECTED["documents"]))


def test_spans():
    journal, exporter = Journal(None, TASK.address), InMemorySpanExporter()
    for entry in ENTRIES:
        journal.fold(entry)
    spans, delivery = Spans(exporter, ""), journal.deliveries[-1]
    asyncio.run(spans.emit(TASK, delivery, delivery.ended, RESULT))
    spans._provider.shutdown()
    got = [
        {
            "name": s.name,
            "kind": s.kind.name.lower(),
            "trace": f"{s.context.trace_id:032x}",
            "id": f"{s.context.span_id:016x}",
            "parent": f"{s.parent.span_id:016x}",
            "links": [f"{link.context.span_id:016x}" for link in s.links],
            "attributes": json.loads(json.dumps(dict(s.attributes))),
            "error": s.status.description or "",
            "unix_ms": [s.start_time // 10**6, s.end_time // 10**6],
        }
        for s in exporter.get_finished_spans()
    ]
    assert got == EXPECTED["spans"]


async def test_what_a_worker_puts_on_the_bus(rig):
    @foray.tool()
    async def echo(value):
        return foray.action_id()

    async def crm(task):
        for arguments in GIVEN["arguments"]:
            await echo(**json.loads(arguments))

    subjects = {}

    async def hear(msg):
        subjects[msg.subject.split(".")[1]] = msg.subject

    await rig.start()
    await rig.nc.subscribe("foray.>", cb=hear)
    await rig.nc.publish(wire.roll_call_subject("default"))
    await rig.sync()
    await rig.serve(crm, tools=[echo])
    await rig.send(TASK)
    await until(lambda: len(subjects) == 5)
    assert subjects == EXPECTED["subjects"]

    journal = Journal(rig.bus, TASK.address)
    await journal.read()
    assert [
        {"canonical": s.intent.request.decode(), "key": s.intent.key.hex(), "action_id": json.loads(s.outcome.response)}
        for s in journal.steps
    ] == EXPECTED["calls"]

    for name, want in EXPECTED["streams"].items():
        assert want.items() <= (await rig.bus.ask(f"$JS.API.STREAM.INFO.{name}", b""))["config"].items()
    consumer = await rig.bus.ask("$JS.API.CONSUMER.INFO.FORAY_TASKS.default_crm", b"")
    assert EXPECTED["consumer"].items() <= consumer["config"].items()
    assert "backoff" not in consumer["config"]


async def test_blobs(rig):
    await rig.start()
    assert (await rig.bus.ask(f"$JS.API.STREAM.INFO.{wire.BLOBS}", b""))["config"]["compression"] == "s2"
    for size, want in zip(GIVEN["blob_sizes"], EXPECTED["blobs"], strict=True):
        data = (bytes(range(251)) * (size // 251 + 1))[:size]
        assert await rig.bus.put_blob(data) == await rig.bus.put_blob(data) == want["name"]
        assert {subject: len((await rig.bus.get(wire.BLOBS, subject)).data) for subject in want["chunks"]} == want[
            "chunks"
        ]
        assert await rig.bus.blob(want["name"]) == data
