"""The names and encodings that every kit must agree on. See docs/extender/protocol.md."""

import hashlib
import json
import re
from decimal import Decimal
from typing import Any

from .v1.task_pb2 import Address

FORMAT = 1
CHUNK_BYTES = 512 << 10
BLOB_HEADER = "Foray-Blob"
TASKS, RESULTS, BLOBS, JOURNAL = "FORAY_TASKS", "FORAY_RESULTS", "FORAY_BLOBS", "FORAY_JOURNAL_"
# The span numbers of a delivery that are not those of steps.
PROCESS_SPAN, AGENT_SPAN = -1, 0
# Failure codes with a meaning of their own.
CUT = "cut"
INPUT_LOST = "input_lost"
REJECTED = "rejected"
REVOKED = "revoked"
UNKNOWN_OUTCOME = "unknown_outcome"


def queue_subject(pool: str, kind: str) -> str:
    return f"foray.task.{pool}.{kind}"


def result_subject(a: Address) -> str:
    return f"foray.result.{a.pool}.{a.kind}"


def journal_subject(a: Address) -> str:
    return f"foray.journal.{a.kind}.{a.run_key}.{a.task_id}"


def announce_subject(pool: str, kind: str) -> str:
    return f"foray.announce.{pool}.{kind}"


def roll_call_subject(pool: str) -> str:
    return f"foray.rollcall.{pool}"


def chunk_subject(name: str, i: int) -> str:
    return f"foray.blob.{name}.{i}"


def blob_name(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def chunks(data: bytes) -> list[bytes]:
    """A chunk shorter than CHUNK_BYTES ends a blob, so the last may be empty."""
    return [data[i : i + CHUNK_BYTES] for i in range(0, len(data) + 1, CHUNK_BYTES)]


def step_key(what: str, name: str, arguments: str) -> bytes:
    return hashlib.sha256(f"{what} {name} {arguments}".encode()).digest()


def action_id(a: Address, key: bytes, occurrence: int) -> str:
    return "act_" + hashlib.sha256(f"{a.run_key} {a.task_id} {key.hex()} {occurrence}".encode()).hexdigest()[:32]


def span_id(nonce: bytes, step: int) -> int:
    return int.from_bytes(hashlib.sha256(f"{nonce.hex()}/{step}".encode()).digest()[:8])


def valid(text: str) -> str:
    """Replaces lone surrogates, which UTF-8 cannot encode."""
    return re.sub("[\ud800-\udfff]", "\ufffd", text)


def to_json(value: object) -> str:
    """Raises TypeError or ValueError for what JSON cannot hold."""
    return valid(json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":")))


def canonical(value: object) -> str:
    """The one spelling of a value from which keys are made."""
    return re.sub("[<>&\u2028\u2029]", lambda m: f"\\u{ord(m[0]):04x}", _spell(json.loads(to_json(value))))


def _spell(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{to_json(key)}:{_spell(value[key])}" for key in sorted(value)) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_spell, value)) + "]"
    if not isinstance(value, float):
        return to_json(value)
    if value == 0 or 1e-6 <= abs(value) < 1e21:
        return format(Decimal(repr(value)), "f").removesuffix(".0")
    return repr(value).replace("e-0", "e-")
