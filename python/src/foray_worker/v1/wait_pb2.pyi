from foray_worker.v1 import study_pb2 as _study_pb2
from google.protobuf import timestamp_pb2 as _timestamp_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class WaitKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    WAIT_KIND_UNSPECIFIED: _ClassVar[WaitKind]
    WAIT_KIND_PLAN: _ClassVar[WaitKind]
    WAIT_KIND_TASK: _ClassVar[WaitKind]
    WAIT_KIND_CALL: _ClassVar[WaitKind]
    WAIT_KIND_QUESTION: _ClassVar[WaitKind]

class Verdict(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    VERDICT_UNSPECIFIED: _ClassVar[Verdict]
    VERDICT_APPROVED: _ClassVar[Verdict]
    VERDICT_REJECTED: _ClassVar[Verdict]
    VERDICT_ANSWERED: _ClassVar[Verdict]
    VERDICT_WITHDRAWN: _ClassVar[Verdict]
WAIT_KIND_UNSPECIFIED: WaitKind
WAIT_KIND_PLAN: WaitKind
WAIT_KIND_TASK: WaitKind
WAIT_KIND_CALL: WaitKind
WAIT_KIND_QUESTION: WaitKind
VERDICT_UNSPECIFIED: Verdict
VERDICT_APPROVED: Verdict
VERDICT_REJECTED: Verdict
VERDICT_ANSWERED: Verdict
VERDICT_WITHDRAWN: Verdict

class Wait(_message.Message):
    __slots__ = ("id", "run_id", "kind", "task_id", "subject", "action_id", "text", "tool", "arguments", "choices", "default_answer", "required", "estimate", "opened_at", "expires_at", "on_expiry", "answer", "asked_again", "send", "rejected_by")
    ID_FIELD_NUMBER: _ClassVar[int]
    RUN_ID_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    TASK_ID_FIELD_NUMBER: _ClassVar[int]
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    ACTION_ID_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    TOOL_FIELD_NUMBER: _ClassVar[int]
    ARGUMENTS_FIELD_NUMBER: _ClassVar[int]
    CHOICES_FIELD_NUMBER: _ClassVar[int]
    DEFAULT_ANSWER_FIELD_NUMBER: _ClassVar[int]
    REQUIRED_FIELD_NUMBER: _ClassVar[int]
    ESTIMATE_FIELD_NUMBER: _ClassVar[int]
    OPENED_AT_FIELD_NUMBER: _ClassVar[int]
    EXPIRES_AT_FIELD_NUMBER: _ClassVar[int]
    ON_EXPIRY_FIELD_NUMBER: _ClassVar[int]
    ANSWER_FIELD_NUMBER: _ClassVar[int]
    ASKED_AGAIN_FIELD_NUMBER: _ClassVar[int]
    SEND_FIELD_NUMBER: _ClassVar[int]
    REJECTED_BY_FIELD_NUMBER: _ClassVar[int]
    id: str
    run_id: str
    kind: WaitKind
    task_id: str
    subject: str
    action_id: str
    text: str
    tool: str
    arguments: str
    choices: _containers.RepeatedScalarFieldContainer[str]
    default_answer: str
    required: bool
    estimate: _study_pb2.Usage
    opened_at: _timestamp_pb2.Timestamp
    expires_at: _timestamp_pb2.Timestamp
    on_expiry: Verdict
    answer: Answer
    asked_again: str
    send: _study_pb2.Send
    rejected_by: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, id: _Optional[str] = ..., run_id: _Optional[str] = ..., kind: _Optional[_Union[WaitKind, str]] = ..., task_id: _Optional[str] = ..., subject: _Optional[str] = ..., action_id: _Optional[str] = ..., text: _Optional[str] = ..., tool: _Optional[str] = ..., arguments: _Optional[str] = ..., choices: _Optional[_Iterable[str]] = ..., default_answer: _Optional[str] = ..., required: bool = ..., estimate: _Optional[_Union[_study_pb2.Usage, _Mapping]] = ..., opened_at: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., expires_at: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., on_expiry: _Optional[_Union[Verdict, str]] = ..., answer: _Optional[_Union[Answer, _Mapping]] = ..., asked_again: _Optional[str] = ..., send: _Optional[_Union[_study_pb2.Send, _Mapping]] = ..., rejected_by: _Optional[_Iterable[str]] = ...) -> None: ...

class Answer(_message.Message):
    __slots__ = ("verdict", "text", "user", "time", "expired", "edited", "idempotency_key", "via")
    VERDICT_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    USER_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    EXPIRED_FIELD_NUMBER: _ClassVar[int]
    EDITED_FIELD_NUMBER: _ClassVar[int]
    IDEMPOTENCY_KEY_FIELD_NUMBER: _ClassVar[int]
    VIA_FIELD_NUMBER: _ClassVar[int]
    verdict: Verdict
    text: str
    user: str
    time: _timestamp_pb2.Timestamp
    expired: bool
    edited: bool
    idempotency_key: str
    via: str
    def __init__(self, verdict: _Optional[_Union[Verdict, str]] = ..., text: _Optional[str] = ..., user: _Optional[str] = ..., time: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., expired: bool = ..., edited: bool = ..., idempotency_key: _Optional[str] = ..., via: _Optional[str] = ...) -> None: ...
