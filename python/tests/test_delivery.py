"""Queues, fences, crashes and shutdowns."""

import asyncio
import threading

import foray_worker as foray
from conftest import make_task, until
from foray_worker import _wire as wire
from foray_worker._link import Away
from foray_worker.v1 import task_pb2 as pb


class Held:
    """A worker with two calls, of which the first waits to be released."""

    def __init__(self):
        self.calls, self.released = [], asyncio.Event()

        @foray.tool()
        async def lookup(n):
            self.calls.append(n)
            await self.released.wait()

        async def crm(task):
            await lookup(1)
            await lookup(2)
            return "done"

        self.serve = lambda rig, *flags: rig.serve(crm, *flags, tools=[lookup])

    async def reach(self, rig, *flags):
        stop = await self.serve(rig, *flags)
        await rig.send(make_task())
        await until(lambda: self.calls)
        return stop


async def announcements(rig):
    heard = asyncio.Queue()

    async def hear(msg):
        heard.put_nowait(pb.Announcement.FromString(msg.data))

    await rig.nc.subscribe("foray.announce.default.crm", cb=hear)
    await rig.sync()
    return heard


async def test_announces_answers_the_roll_and_leaves(rig):
    @foray.model("acme/big", most=foray.Tokens(1000, 100), price=(0.5, 4))
    async def chat():
        pass

    heard = await announcements(await rig.start())
    stop = await rig.serve(chat.function, "--slots", "3", models=[chat], tools=[foray.ask_person])
    a = await heard.get()
    assert (a.slots, a.tools, a.models[0].input_price) == (3, ["ask_person"], 500_000)
    assert (a.floor.tokens, a.floor.cost_micros, a.typical.cost_micros, a.typical.tool_calls) == (1100, 900, 5200, 5)
    await rig.nc.request("foray.rollcall.default", timeout=60)
    assert await heard.get() == a
    await stop()
    while (await heard.get()).slots:
        pass


async def test_pulls_only_for_free_slots(rig):
    held = Held()
    await rig.start()
    for i in range(5):
        await rig.send(make_task(f"t{i}"))
    await held.serve(rig, "--slots", "2")
    await until(lambda: len(held.calls) == 2)
    consumer = await rig.bus.ask("$JS.API.CONSUMER.INFO.FORAY_TASKS.default_crm", b"")
    assert (consumer["num_ack_pending"], consumer["num_pending"], consumer["num_waiting"]) == (2, 3, 0)
    held.released.set()
    assert [await rig.reply() for _ in range(5)] == ["+ACK"] * 5
    assert len(held.calls) == 10


async def test_heartbeats_go_on_while_a_task_blocks_its_loop(rig):
    beat = threading.Event()

    async def crm(task):
        beat.clear()
        return str(beat.wait(60))

    async def hear(msg):
        if msg.data == b"+WPI":
            beat.set()

    await rig.serve(crm, "--ack-wait", "1s", "--slots", "1")
    link = rig.bus.link  # it has a loop of its own, too
    await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(link.client.subscribe("$JS.ACK.>", cb=hear), link.loop))
    assert (await rig.do()).output.text == "True"


async def test_a_fenced_worker_makes_no_call_and_sends_no_reply(rig):
    held = Held()
    await held.reach(rig, "--slots", "1", "--ack-wait", "1h")
    await rig.write({"claim": {"worker_id": "another"}}, {"revocation": {}})
    held.released.set()

    # The same attempt, queued again, gets the slot once the fenced delivery has ended.
    r = await rig.do()
    assert (r.failure.code, r.usage[""].tool_calls, held.calls) == ("revoked", 1, [1])
    assert await rig.reply() == "+ACK"
    assert (await rig.bus.get(wire.TASKS, "foray.task.>")).position == 1


async def test_a_stopping_worker_finishes_its_call_and_hands_back(rig):
    held = Held()
    heard = await announcements(await rig.start())
    stopping = (await held.reach(rig, "--drain", "1h"))()
    while (await heard.get()).slots:
        pass
    held.released.set()
    await stopping
    assert await rig.reply() == "-NAK" and held.calls == [1]
    assert (await rig.journal()).deliveries[0].closed
    await held.serve(rig)
    assert (await rig.result()).output.text == "done" and held.calls == [1, 2]


async def test_a_call_that_outlasts_the_drain_is_cut_and_made_again(rig):
    held = Held()
    await (await held.reach(rig, "--drain", "1ms"))()
    assert (await rig.journal()).steps[0].outcome.failure.code == "cut"
    held.released.set()
    await held.serve(rig)
    assert (await rig.result()).usage[""].tool_calls == 3 and held.calls == [1, 1, 2]


async def test_crashes_are_counted(rig):
    held = Held()
    await held.serve(rig)
    await rig.write(*[{"claim": {}}] * 4, task_id="poison")
    r = await rig.do(task_id="poison")
    assert r.failure.permanent and "crashed 4 times" in r.failure.message

    # Suspects take turns, and the one that waits has made no claim.
    for name in "ab":
        await rig.write(*[{"claim": {}}] * 3, {"release": {}}, task_id=name)
        await rig.send(make_task(name))
    await rig.send(make_task("innocent"))
    await until(lambda: len(held.calls) == 2)
    assert sum([len((await rig.journal(task_id=name)).deliveries) for name in "ab"]) == 7
    held.released.set()
    assert [(await rig.result()).output.text for _ in range(3)] == ["done"] * 3


async def test_lost_replies_are_read_back(rig):
    await rig.start()
    link, lost = rig.bus.link, []
    request = link.request

    async def lossy(subject, *args):
        reply = await request(subject, *args)
        if subject.startswith("foray.journal") and args[:2] not in lost:
            lost.append(args[:2])
            raise Away("the reply was lost")
        return reply

    link.request = lossy
    await rig.write({"claim": {}}, {"end": {"output": {"text": "x" * 600_000}}})
    (delivery,) = (await rig.journal()).deliveries
    assert len(lost) == 2 and len(delivery.result.output.text) == 600_000


async def test_large_messages_travel_as_blobs(rig):
    @foray.tool()
    async def double(text):
        return text * 2

    async def crm(task):
        return await double(task.goal)

    await rig.serve(crm, tools=[double])
    assert (await rig.do(brief={"text": "é" * 600_000})).output.text == "é" * 1_200_000


async def test_unreadable_tasks_are_dropped_and_newer_ones_left(rig):
    held = Held()
    await held.serve(rig)
    for data, headers, reply in [
        (b"\xff", {}, "+TERM"),
        (b"", {}, "+TERM"),
        (b"", {"foray-blob": "0" * 64}, "+TERM"),
        (make_task(format=2).SerializeToString(), {}, "-NAK"),
    ]:
        await rig.bus.publish(wire.TASKS, "foray.task.default.crm.r.t.1", data, headers)
        assert await rig.reply() == reply
    assert not (await rig.journal()).deliveries


async def test_deleted_queues_are_made_again(rig):
    held = Held()
    held.released.set()
    await held.serve(rig)
    await rig.do()
    await rig.bus.ask("$JS.API.STREAM.DELETE.FORAY_TASKS", b"")
    assert (await rig.do(task_id="next")).output.text == "done"


async def test_follows_an_embedded_server_to_its_next_host(rig):
    held = Held()

    async def host(token):
        await rig.start(f'authorization {{ token: "{token}" }}', token + "@")
        (rig.folder / "server").write_text(f"{rig.address} {token}")

    await host("first")
    await held.reach(rig, "--data-dir", str(rig.folder))
    await rig.nc.close()
    rig.server.kill()
    rig.server.wait()
    held.released.set()
    await host("second")
    assert (await rig.result()).output.text == "done" and held.calls == [1, 2]


async def test_a_call_in_flight_at_a_revocation_is_recorded(rig):
    held = Held()
    await held.reach(rig)
    await rig.write({"revocation": {}})
    held.released.set()
    result = await rig.result()
    assert (result.failure.code, result.usage[""].tool_calls, held.calls) == (wire.REVOKED, 1, [1])
    assert (await rig.journal()).steps[0].outcome is not None


async def test_a_full_server_is_waited_for_without_limit(rig, monkeypatch, caplog):
    await rig.start()
    monkeypatch.setattr("foray_worker._bus.PATIENCE", 0)
    update, config = f"$JS.API.STREAM.UPDATE.{wire.BLOBS}", rig.bus.stream_config(wire.BLOBS)
    await rig.bus.ask(update, config | {"max_bytes": 1, "discard": "new"})
    storing = asyncio.create_task(rig.bus.persist(lambda timeout: rig.bus.ask("foray.blob.x", b"paid", None, timeout)))
    await until(lambda: "NATS is full" in caplog.text or storing.done())
    await rig.bus.ask(update, config)
    assert (await storing)["seq"] == 1
