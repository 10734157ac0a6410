"""Settings, logins, and the examples as real processes."""

import base64
import json
import re
import signal
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import foray_worker as foray
import nkeys
import pytest
from conftest import ROOT
from foray_worker._settings import parse

CRM = ROOT / "examples/python/crm.py"


async def hello(task):
    return "hello"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--pool run-1", "--pool"),
        ("--slots 0", "--slots"),
        ("--ack-wait 10ms", "at least 1s"),
        ("--nats nats://ann:hunter/2@127.0.0.1:1", "percent-encode"),
        ("--nats 127.0.0.1:1 --nats-cert a.pem", "go together"),
        ("--nats 127.0.0.1:1 --nats-ca absent.pem", "give PEM files"),
        (f"--nats 127.0.0.1:1 --nats-creds {CRM}", "hold no seed"),
        ("--nats 127.0.0.1:1 --nats-inbox a.>", "plain subject"),
    ],
)
def test_bad_settings(flags, message):
    with pytest.raises(ValueError, match=message) as refused:
        parse(flags.split())
    assert "hunter" not in str(refused.value)


@pytest.mark.parametrize(
    ("kind", "secrets", "message"),
    [("summarize", (), "built in"), ("report", (), "built in"), ("crm", "one-secret-value", "a list")],
)
def test_bad_workers(kind, secrets, message):
    async def work(task):
        pass

    with pytest.raises((TypeError, ValueError), match=message):
        foray.worker(kind, "Works.", secrets=secrets)(work)


def test_flags_come_before_variables(monkeypatch):
    monkeypatch.setenv("FORAY_POOL", "blue")
    monkeypatch.setenv("FORAY_SLOTS", "3")
    monkeypatch.setenv("FORAY_DRAIN", "1m30s")
    s = parse(["--slots", "4"])
    assert (s.pool, s.slots, s.drain, s.ack_wait) == ("blue", 4, 90, 10)


async def test_the_documented_permissions_suffice(rig, monkeypatch, caplog):
    block = re.search(r"```conf\n(.*?)```", (ROOT / "docs/operator/nats.md").read_text(), re.DOTALL)[1]
    block = block.replace("search", "crm").replace('subscribe: ["_INBOX_orchestrator.>"', 'subscribe: [">"')
    await rig.start(re.sub(r"\$\w+_PASSWORD", "opensesame", block), nats_user="orchestrator", password="opensesame")
    monkeypatch.setenv("FORAY_NATS_PASSWORD", "opensesame")

    async def crm(task):
        return (await task.load(await task.store(b"stored"))).decode()

    await rig.serve(crm, "--nats-user", "crm")
    assert (await rig.do()).output.text == "stored" and await rig.reply() == "+ACK"
    assert "may not" not in caplog.text


async def test_tls_with_a_client_certificate_and_an_nkey(rig):
    cert, key, creds = (str(rig.folder / name) for name in ("cert.pem", "key.pem", "user.nk"))
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", cert, "-keyout", key]
    subprocess.run(["openssl", *request.split(), *names], check=True, capture_output=True)
    raw = bytes([0x95, 0]) + bytes(range(32))  # the prefixes of a seed and of a user
    seed = base64.b32encode(raw + nkeys.crc16(raw).to_bytes(2, "little")).rstrip(b"=")
    (rig.folder / "user.nk").write_bytes(b"\xef\xbb\xbf" + seed + b"\r\n")
    await rig.start(
        f'tls {{ cert_file: "{cert}", key_file: "{key}", ca_file: "{cert}", verify: true }}\n'
        f"authorization {{ users: [{{ nkey: {nkeys.from_seed(bytearray(seed)).public_key.decode()} }}] }}",
        nats_ca=cert,
        nats_cert=cert,
        nats_key=key,
        nats_creds=creds,
    )
    await rig.serve(hello, "--nats-ca", cert, "--nats-cert", cert, "--nats-key", key, "--nats-creds", creds)
    assert (await rig.do()).output.text == "hello"


async def test_a_wrong_password_is_explained_and_waited_out(rig):
    await rig.start("authorization { user: ann, password: opensesame }", "ann:opensesame@")
    command = [sys.executable, CRM, "--nats", f"ann:closesesame@{rig.address}"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as worker:
        try:
            said = worker.stderr.readline()
        finally:
            worker.send_signal(signal.SIGTERM)
        assert "check the user and password" in said and "sesame" not in said + worker.stderr.read()
    assert worker.returncode == 0


async def test_the_langgraph_example(rig):
    quote = "Acme pays $12 per seat per month"
    script = [429, {"answer": "$9", "quote": "Acme pays $9"}, {"answer": "$12 per seat per month", "quote": quote}]

    class Model(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            line = script.pop(0)
            self.send_response(line if line == 429 else 200)
            self.end_headers()
            usage = {"prompt_tokens": 100, "completion_tokens": 10}
            self.wfile.write(
                json.dumps({"choices": [{"message": {"content": json.dumps(line)}}], "usage": usage}).encode()
            )

    server = rig.ends.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Model))
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    rig.ends.callback(server.shutdown)
    await rig.start()
    await rig.bus.create_stream("FORAY_JOURNAL_notes", 60)
    url = f"http://127.0.0.1:{server.server_port}"
    worker = await rig.spawn(ROOT / "examples/langgraph/notes.py", CHAT_URL=url, CHAT_MODEL="m", CHAT_PRICE="1,4")
    fields = {"kind": "notes", "brief": {"subject": {"name": "Acme"}, "aspects": [{"question": "Price?"}]}}

    # A review suspends the graph in a node, and it goes on in the next attempt.
    (wait,) = (await rig.do(review_tools=["search_notes"], **fields)).waits
    fields["answered"] = [{"action_id": wait.action_id, "answer": {"verdict": "VERDICT_APPROVED"}}]
    r = await rig.do(attempt=2, review_tools=["search_notes"], **fields)
    (finding,) = r.output.findings
    assert (finding.value, finding.evidence[0].quote) == ("$12 per seat per month", quote)
    assert quote.encode() in await rig.bus.blob(finding.evidence[0].sha256)
    assert (r.usage["openai/m"].model_calls, r.usage["openai/m"].cost_micros, script) == (2, 280, [])

    again = await rig.do(attempt=3, **fields)
    assert again.output.findings[0].value == finding.value and not again.usage
    worker.terminate()
    assert await worker.wait() == 0
