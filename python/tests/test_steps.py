"""Budgets, replay and people."""

import asyncio
import hashlib

import foray_worker as foray
import pytest
from foray_worker import _wire as wire
from foray_worker.v1 import task_pb2 as pb
from foray_worker.v1.study_pb2 import Usage
from google.protobuf.json_format import MessageToDict
from opentelemetry import trace


def answered(waits, verdict, text=""):
    return [MessageToDict(w) | {"answer": {"verdict": "VERDICT_" + verdict, "text": text}} for w in waits]


async def test_a_new_attempt_replays_answers_and_retries_failures(rig):
    calls = []

    @foray.tool(cost_micros=7)
    async def lookup(name):
        calls.append(name)
        if calls == ["a", "a", "b"]:
            raise KeyError(name)
        return name, len(calls)

    async def crm(task):
        return str([await lookup("a"), await lookup(name="a"), await lookup("b")])

    await rig.serve(crm, tools=[lookup])
    first = await rig.do()
    assert first.failure == pb.Failure(message="KeyError: 'b'", code="failed")
    assert first.usage[""] == Usage(tool_calls=3, cost_micros=14)
    second = await rig.do(attempt=2)
    assert second.output.text == "[['a', 1], ['a', 2], ['b', 4]]"
    assert second.usage[""] == Usage(tool_calls=1, cost_micros=7)
    assert await rig.do(attempt=2) == second  # from the journal
    assert calls == ["a", "a", "b", "b"]


async def test_parallel_model_calls_wait_for_refunds_and_stop_at_the_grant(rig):
    running = []

    @foray.model("acme/big", most=lambda n: foray.Tokens(600, 100), price=(1, 4))
    async def chat(n):
        running.append(n)
        await asyncio.sleep(0)
        assert running == [n]
        return running.pop(), foray.Tokens(90, 10, cached=5)

    async def crm(task):
        return " ".join(map(str, await asyncio.gather(*map(chat, range(5)), return_exceptions=True)))

    await rig.serve(crm, models=[chat])
    r = await rig.do(grant={"tokens": 1000, "cost_micros": 10**6})
    assert r.output.text == "0 1 2 3 the run's cap on tokens was reached"
    assert (r.stop_reason, r.capped, r.HasField("failure")) == ("tokens", True, False)
    assert r.usage["acme/big"] == Usage(
        model_calls=4, input_tokens=360, output_tokens=40, cached_tokens=20, cost_micros=520
    )


async def test_failed_model_calls_are_charged_in_full_unless_they_say(rig):
    failures = [foray.StepError("busy", transient=True, used=foray.Tokens()), ValueError("garbled")]

    @foray.model("acme/big", most=foray.Tokens(600, 100))
    async def chat():
        raise failures.pop(0)

    async def crm(task):
        await chat()

    await rig.serve(crm, models=[chat])
    r = await rig.do()
    assert r.failure.message == "ValueError: garbled"
    assert r.usage["acme/big"] == Usage(model_calls=1, input_tokens=600, output_tokens=100, cost_unknown=True)
    assert (await rig.do(task_id="capped", needs_price=True)).failure.halts_run
    assert (await rig.do(task_id="plain", model="none")).failure.message == "the study asks for no model"


@pytest.mark.parametrize(
    ("fields", "reason", "capped", "calls"),
    [
        ({"brakes": {"tools": {"lookup": 2}}}, "tool:lookup", False, 2),
        ({"brakes": {"tools": {"lookup": 0}}, "review_tools": ["lookup"]}, "tool:lookup", False, 0),
        ({"brakes": {"cost_micros": 35}}, "cost", False, 3),
        ({"grant": {"cost_micros": 1000, "tool_calls": 4}}, "tool_calls", True, 4),
        ({"deadline": "2020-01-01T00:00:00Z"}, "time", True, 0),
    ],
)
async def test_brakes_and_caps(rig, fields, reason, capped, calls):
    @foray.tool(cost_micros=10)
    async def lookup():
        pass

    async def crm(task):
        async with asyncio.TaskGroup() as group:
            while True:
                await group.create_task(lookup())

    await rig.serve(crm, tools=[lookup])
    r = await rig.do(**fields)
    assert (r.stop_reason, r.capped, r.usage[""].tool_calls, r.HasField("failure")) == (reason, capped, calls, False)


async def test_timeouts_cancellations_and_once(rig):
    calls = []

    async def hang(name):
        calls.append(name)
        await asyncio.Event().wait()

    slow, send = foray.tool(name="slow", timeout=0.01)(hang), foray.tool(name="send", timeout=0.01, once=True)(hang)
    started = asyncio.Event()

    @foray.tool()
    async def left_behind():
        started.set()
        await asyncio.Event().wait()

    async def crm(task):
        with pytest.raises(foray.StepError, match="no answer within 0.01s"):
            await slow("slow")
        started.clear()
        behind = asyncio.create_task(left_behind())
        await started.wait()
        behind.cancel()
        await send("send")

    await rig.serve(crm, tools=[slow, send, left_behind])
    for attempt in 1, 2:
        failure = (await rig.do(attempt=attempt)).failure
        assert (failure.code, failure.permanent) == ("unknown_outcome", True)
    assert calls == ["slow", "send", "slow"]
    codes = [s.outcome.failure.code for s in (await rig.journal()).steps]
    assert codes == ["timeout", "cut", "unknown_outcome", "timeout", "cut"]


async def test_a_crash_repeats_a_call_in_flight_unless_it_is_once(rig):
    calls = []

    async def note(name):
        calls.append(name)

    read, send = foray.tool(name="read")(note), foray.tool(name="send", once=True)(note)

    async def crm(task):
        await read("read")
        await send("send")

    await rig.serve(crm, tools=[read, send])
    intents = [
        pb.JournalEntry.Intent(
            step=step,
            key=wire.step_key("tool", name, f'{{"name":"{name}"}}'),
            kind=pb.STEP_KIND_TOOL,
            name=name,
            reserved=Usage(tool_calls=1),
        )
        for step, name in enumerate(["read", "send"], 1)
    ]
    await rig.write({"claim": {}}, *(pb.JournalEntry(intent=intent) for intent in intents))
    r = await rig.do()
    assert (calls, r.failure.code, r.usage[""].tool_calls) == (["read"], "unknown_outcome", 3)


async def test_review_suspends_and_keeps_calls_in_flight(rig):
    calls, started, suspended = [], asyncio.Event(), asyncio.Event()

    @foray.tool()
    async def read():
        calls.append("read")
        started.set()
        await suspended.wait()

    @foray.tool()
    async def send(to):
        calls.append((to, foray.action_id()))
        return "sent"

    async def try_send(to):
        await started.wait()
        try:
            return await send(to)
        except Exception as e:  # does not swallow the suspension
            return str(e)

    async def crm(task):
        try:
            async with asyncio.TaskGroup() as group:
                steps = [group.create_task(step) for step in (read(), try_send("<b>"), try_send("ann"))]
        finally:
            suspended.set()
        return str([step.result() for step in steps])

    await rig.serve(crm, tools=[read, send])
    first = await rig.do(review_tools=["send"])
    assert [(w.tool, w.arguments, w.required) for w in first.waits] == [
        ("send", '{"to":"\\u003cb\\u003e"}', False),
        ("send", '{"to":"ann"}', False),
    ]
    assert not first.HasField("output") and not first.HasField("failure")
    answers = answered(first.waits[:1], "REJECTED", "not him") + answered(first.waits[1:], "APPROVED")
    second = await rig.do(attempt=2, review_tools=["send"], answered=answers)
    assert second.output.text == "[None, 'a person rejected this call: not him', 'sent']"
    assert calls == ["read", ("ann", first.waits[1].action_id)]


async def test_questions(rig):
    async def crm(task):
        return await foray.ask_person("Which Mercury?", choices=["bank", "insurer"], default="bank")

    await rig.serve(crm, tools=[foray.ask_person])
    (wait,) = (await rig.do()).waits
    assert (wait.text, wait.choices, wait.default_answer) == ("Which Mercury?", ["bank", "insurer"], "bank")
    r = await rig.do(attempt=2, answered=answered([wait], "ANSWERED", "insurer"))
    assert (r.output.text, r.usage[""].tool_calls) == ("insurer", 0)
    r = await rig.do(task_id="unasked", no_questions=True)
    assert r.output.text == "bank" and "Nobody was asked" in r.output.notices[0]


async def test_pages_secrets_and_trace_context(rig, caplog):
    secret, spans = "correct horse", []

    @foray.tool()
    async def lookup(login):
        spans.append(trace.get_current_span().get_span_context().span_id)
        return f"Acme is a customer. {login} \ud83d"

    async def crm(task):
        spans.append(trace.get_current_span().get_span_context().span_id)
        page = await task.store_page(await lookup(secret) + secret, url="tool:lookup")
        with pytest.raises(ValueError, match="not on the stored page"):
            page.cite("Acme is no customer.")
        if task.goal:
            raise RuntimeError(f"no login with\n{secret}")
        return foray.Result(secret, findings=[foray.finding("Customer?", "Yes", page.cite("Acme is a customer."))])

    await rig.serve(crm, tools=[lookup], secrets=[secret])
    r = await rig.do()
    name = r.output.findings[0].evidence[0].sha256
    page = await rig.bus.blob(name)
    assert page.decode() == "Acme is a customer. [masked] \ufffd[masked]" and hashlib.sha256(page).hexdigest() == name
    journal = await rig.journal()
    assert (r.output.text, journal.steps[0].intent.request) == ("[masked]", b'{"login":"[masked]"}')
    assert spans == [wire.span_id(journal.deliveries[0].claim.nonce, step) for step in (0, 1)]
    r = await rig.do(task_id="fails", brief={"text": "fail"})
    assert r.failure.message == "RuntimeError: no login with [masked]"
    assert "Traceback" in caplog.text and secret not in caplog.text


async def test_mistakes_are_named(rig):
    @foray.tool(once=True)
    async def listed(value):
        return {1, 2}

    @foray.tool()
    async def unlisted():
        pass

    async def crm(task):
        match task.goal:
            case "unlisted":
                await unlisted()
            case "arguments":
                await listed(float("nan"))
            case "result":
                await listed(1)
            case "exit":
                raise SystemExit(3)
        return 42

    await rig.serve(crm, tools=[listed])
    for goal, message in {
        "unlisted": "unlisted is not among the worker's tools",
        "arguments": "listed: Out of range float",
        "result": "set is not JSON serializable",
        "exit": "SystemExit: 3",
        "return": "not int",
    }.items():
        assert message in (await rig.do(task_id=goal, brief={"text": goal})).failure.message
    again = await rig.do(task_id="result", attempt=2, brief={"text": "result"})
    assert again.failure.permanent and not again.usage
    with pytest.raises(TypeError, match="must be an async def"):
        foray.tool()(lambda: None)
    with pytest.raises(RuntimeError, match="only from within a worker"):
        await listed(1)


async def test_a_lost_blob_has_the_inputs_made_again(rig):
    async def crm(task):
        await task.load("0" * 64)

    await rig.serve(crm)
    lost = (await rig.do(inputs=[{}])).failure
    assert (lost.code, lost.permanent) == ("input_lost", True) and "does not exist" in lost.message
    assert (await rig.do(task_id="without-inputs")).failure.code == "failed"


async def test_a_stop_inside_a_tool_is_no_failure(rig):
    @foray.model("acme/big", most=foray.Tokens(600, 100))
    async def chat():
        return "answered", foray.Tokens(90, 10)

    @foray.tool()
    async def lookup():
        return await chat()

    async def crm(task):
        try:
            return await lookup()
        except foray.Stop:
            return "so far"

    await rig.serve(crm, tools=[lookup], models=[chat])
    r = await rig.do(grant={"tokens": 10, "tool_calls": 5})
    assert (r.output.text, r.stop_reason, r.capped, r.HasField("failure")) == ("so far", "tokens", True, False)
    assert (await rig.do(attempt=2)).output.text == "answered"


async def test_notices_past_the_limit_are_counted(rig):
    async def crm(task):
        for i in range(46):
            task.notice(f"notice {i % 23}")

    await rig.serve(crm)
    assert (await rig.do()).output.notices[19:] == ["notice 19", "Further notices of the task t left out: 3."]
