from google.protobuf import duration_pb2 as _duration_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class SendContent(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    SEND_CONTENT_UNSPECIFIED: _ClassVar[SendContent]
    SEND_CONTENT_REPORT: _ClassVar[SendContent]
    SEND_CONTENT_CHANGES: _ClassVar[SendContent]
    SEND_CONTENT_WAITS: _ClassVar[SendContent]
    SEND_CONTENT_ALERTS: _ClassVar[SendContent]
    SEND_CONTENT_DIGEST: _ClassVar[SendContent]

class AspectType(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    ASPECT_TYPE_UNSPECIFIED: _ClassVar[AspectType]
    ASPECT_TYPE_YES_NO: _ClassVar[AspectType]
    ASPECT_TYPE_NUMBER: _ClassVar[AspectType]
    ASPECT_TYPE_PRICE: _ClassVar[AspectType]
    ASPECT_TYPE_DATE: _ClassVar[AspectType]
    ASPECT_TYPE_CHOICE: _ClassVar[AspectType]
    ASPECT_TYPE_LIST: _ClassVar[AspectType]
    ASPECT_TYPE_TABLE: _ClassVar[AspectType]
    ASPECT_TYPE_PLANS: _ClassVar[AspectType]
SEND_CONTENT_UNSPECIFIED: SendContent
SEND_CONTENT_REPORT: SendContent
SEND_CONTENT_CHANGES: SendContent
SEND_CONTENT_WAITS: SendContent
SEND_CONTENT_ALERTS: SendContent
SEND_CONTENT_DIGEST: SendContent
ASPECT_TYPE_UNSPECIFIED: AspectType
ASPECT_TYPE_YES_NO: AspectType
ASPECT_TYPE_NUMBER: AspectType
ASPECT_TYPE_PRICE: AspectType
ASPECT_TYPE_DATE: AspectType
ASPECT_TYPE_CHOICE: AspectType
ASPECT_TYPE_LIST: AspectType
ASPECT_TYPE_TABLE: AspectType
ASPECT_TYPE_PLANS: AspectType

class Study(_message.Message):
    __slots__ = ("goal", "subjects", "aspects", "sources", "limits", "workers", "rules", "language", "max_quotes", "model", "tasks", "review", "deliver", "watch", "us", "find", "added_to_goal")
    class WorkersEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Brakes
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Brakes, _Mapping]] = ...) -> None: ...
    GOAL_FIELD_NUMBER: _ClassVar[int]
    SUBJECTS_FIELD_NUMBER: _ClassVar[int]
    ASPECTS_FIELD_NUMBER: _ClassVar[int]
    SOURCES_FIELD_NUMBER: _ClassVar[int]
    LIMITS_FIELD_NUMBER: _ClassVar[int]
    WORKERS_FIELD_NUMBER: _ClassVar[int]
    RULES_FIELD_NUMBER: _ClassVar[int]
    LANGUAGE_FIELD_NUMBER: _ClassVar[int]
    MAX_QUOTES_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    TASKS_FIELD_NUMBER: _ClassVar[int]
    REVIEW_FIELD_NUMBER: _ClassVar[int]
    DELIVER_FIELD_NUMBER: _ClassVar[int]
    WATCH_FIELD_NUMBER: _ClassVar[int]
    US_FIELD_NUMBER: _ClassVar[int]
    FIND_FIELD_NUMBER: _ClassVar[int]
    ADDED_TO_GOAL_FIELD_NUMBER: _ClassVar[int]
    goal: str
    subjects: _containers.RepeatedCompositeFieldContainer[Subject]
    aspects: _containers.RepeatedCompositeFieldContainer[Aspect]
    sources: _containers.RepeatedScalarFieldContainer[str]
    limits: Limits
    workers: _containers.MessageMap[str, Brakes]
    rules: SourceRules
    language: str
    max_quotes: int
    model: str
    tasks: _containers.RepeatedCompositeFieldContainer[StudyTask]
    review: Review
    deliver: _containers.RepeatedCompositeFieldContainer[Send]
    watch: str
    us: str
    find: Find
    added_to_goal: str
    def __init__(self, goal: _Optional[str] = ..., subjects: _Optional[_Iterable[_Union[Subject, _Mapping]]] = ..., aspects: _Optional[_Iterable[_Union[Aspect, _Mapping]]] = ..., sources: _Optional[_Iterable[str]] = ..., limits: _Optional[_Union[Limits, _Mapping]] = ..., workers: _Optional[_Mapping[str, Brakes]] = ..., rules: _Optional[_Union[SourceRules, _Mapping]] = ..., language: _Optional[str] = ..., max_quotes: _Optional[int] = ..., model: _Optional[str] = ..., tasks: _Optional[_Iterable[_Union[StudyTask, _Mapping]]] = ..., review: _Optional[_Union[Review, _Mapping]] = ..., deliver: _Optional[_Iterable[_Union[Send, _Mapping]]] = ..., watch: _Optional[str] = ..., us: _Optional[str] = ..., find: _Optional[_Union[Find, _Mapping]] = ..., added_to_goal: _Optional[str] = ...) -> None: ...

class Find(_message.Message):
    __slots__ = ("what", "criteria", "max_subjects", "exclude")
    WHAT_FIELD_NUMBER: _ClassVar[int]
    CRITERIA_FIELD_NUMBER: _ClassVar[int]
    MAX_SUBJECTS_FIELD_NUMBER: _ClassVar[int]
    EXCLUDE_FIELD_NUMBER: _ClassVar[int]
    what: str
    criteria: _containers.RepeatedScalarFieldContainer[str]
    max_subjects: int
    exclude: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, what: _Optional[str] = ..., criteria: _Optional[_Iterable[str]] = ..., max_subjects: _Optional[int] = ..., exclude: _Optional[_Iterable[str]] = ...) -> None: ...

class StudyTask(_message.Message):
    __slots__ = ("id", "kind", "brief", "subject", "each_subject", "aspects", "after", "optional", "review", "words")
    ID_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    BRIEF_FIELD_NUMBER: _ClassVar[int]
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    EACH_SUBJECT_FIELD_NUMBER: _ClassVar[int]
    ASPECTS_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    OPTIONAL_FIELD_NUMBER: _ClassVar[int]
    REVIEW_FIELD_NUMBER: _ClassVar[int]
    WORDS_FIELD_NUMBER: _ClassVar[int]
    id: str
    kind: str
    brief: str
    subject: str
    each_subject: bool
    aspects: _containers.RepeatedScalarFieldContainer[str]
    after: _containers.RepeatedScalarFieldContainer[str]
    optional: bool
    review: bool
    words: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, id: _Optional[str] = ..., kind: _Optional[str] = ..., brief: _Optional[str] = ..., subject: _Optional[str] = ..., each_subject: bool = ..., aspects: _Optional[_Iterable[str]] = ..., after: _Optional[_Iterable[str]] = ..., optional: bool = ..., review: bool = ..., words: _Optional[_Iterable[str]] = ...) -> None: ...

class Review(_message.Message):
    __slots__ = ("plan", "kinds", "tools", "expire", "approve_on_expiry", "no_questions")
    PLAN_FIELD_NUMBER: _ClassVar[int]
    KINDS_FIELD_NUMBER: _ClassVar[int]
    TOOLS_FIELD_NUMBER: _ClassVar[int]
    EXPIRE_FIELD_NUMBER: _ClassVar[int]
    APPROVE_ON_EXPIRY_FIELD_NUMBER: _ClassVar[int]
    NO_QUESTIONS_FIELD_NUMBER: _ClassVar[int]
    plan: bool
    kinds: _containers.RepeatedScalarFieldContainer[str]
    tools: _containers.RepeatedScalarFieldContainer[str]
    expire: _duration_pb2.Duration
    approve_on_expiry: bool
    no_questions: bool
    def __init__(self, plan: bool = ..., kinds: _Optional[_Iterable[str]] = ..., tools: _Optional[_Iterable[str]] = ..., expire: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., approve_on_expiry: bool = ..., no_questions: bool = ...) -> None: ...

class Send(_message.Message):
    __slots__ = ("destination", "content")
    DESTINATION_FIELD_NUMBER: _ClassVar[int]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    destination: str
    content: SendContent
    def __init__(self, destination: _Optional[str] = ..., content: _Optional[_Union[SendContent, str]] = ...) -> None: ...

class Subject(_message.Message):
    __slots__ = ("name", "site", "folder", "aliases", "notes")
    NAME_FIELD_NUMBER: _ClassVar[int]
    SITE_FIELD_NUMBER: _ClassVar[int]
    FOLDER_FIELD_NUMBER: _ClassVar[int]
    ALIASES_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    name: str
    site: str
    folder: str
    aliases: _containers.RepeatedScalarFieldContainer[str]
    notes: str
    def __init__(self, name: _Optional[str] = ..., site: _Optional[str] = ..., folder: _Optional[str] = ..., aliases: _Optional[_Iterable[str]] = ..., notes: _Optional[str] = ...) -> None: ...

class Aspect(_message.Message):
    __slots__ = ("question", "type", "choices", "unit", "words", "columns")
    class Column(_message.Message):
        __slots__ = ("name", "type", "choices", "unit")
        NAME_FIELD_NUMBER: _ClassVar[int]
        TYPE_FIELD_NUMBER: _ClassVar[int]
        CHOICES_FIELD_NUMBER: _ClassVar[int]
        UNIT_FIELD_NUMBER: _ClassVar[int]
        name: str
        type: AspectType
        choices: _containers.RepeatedScalarFieldContainer[str]
        unit: str
        def __init__(self, name: _Optional[str] = ..., type: _Optional[_Union[AspectType, str]] = ..., choices: _Optional[_Iterable[str]] = ..., unit: _Optional[str] = ...) -> None: ...
    QUESTION_FIELD_NUMBER: _ClassVar[int]
    TYPE_FIELD_NUMBER: _ClassVar[int]
    CHOICES_FIELD_NUMBER: _ClassVar[int]
    UNIT_FIELD_NUMBER: _ClassVar[int]
    WORDS_FIELD_NUMBER: _ClassVar[int]
    COLUMNS_FIELD_NUMBER: _ClassVar[int]
    question: str
    type: AspectType
    choices: _containers.RepeatedScalarFieldContainer[str]
    unit: str
    words: _containers.RepeatedScalarFieldContainer[str]
    columns: _containers.RepeatedCompositeFieldContainer[Aspect.Column]
    def __init__(self, question: _Optional[str] = ..., type: _Optional[_Union[AspectType, str]] = ..., choices: _Optional[_Iterable[str]] = ..., unit: _Optional[str] = ..., words: _Optional[_Iterable[str]] = ..., columns: _Optional[_Iterable[_Union[Aspect.Column, _Mapping]]] = ...) -> None: ...

class SourceRules(_message.Message):
    __slots__ = ("allow", "deny", "max_age", "wikipedia")
    ALLOW_FIELD_NUMBER: _ClassVar[int]
    DENY_FIELD_NUMBER: _ClassVar[int]
    MAX_AGE_FIELD_NUMBER: _ClassVar[int]
    WIKIPEDIA_FIELD_NUMBER: _ClassVar[int]
    allow: _containers.RepeatedScalarFieldContainer[str]
    deny: _containers.RepeatedScalarFieldContainer[str]
    max_age: _duration_pb2.Duration
    wikipedia: bool
    def __init__(self, allow: _Optional[_Iterable[str]] = ..., deny: _Optional[_Iterable[str]] = ..., max_age: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., wikipedia: bool = ...) -> None: ...

class Limits(_message.Message):
    __slots__ = ("cost_micros", "tokens", "tool_calls", "time")
    COST_MICROS_FIELD_NUMBER: _ClassVar[int]
    TOKENS_FIELD_NUMBER: _ClassVar[int]
    TOOL_CALLS_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    cost_micros: int
    tokens: int
    tool_calls: int
    time: _duration_pb2.Duration
    def __init__(self, cost_micros: _Optional[int] = ..., tokens: _Optional[int] = ..., tool_calls: _Optional[int] = ..., time: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ...) -> None: ...

class Brakes(_message.Message):
    __slots__ = ("rounds", "errors", "repeats", "tokens", "cost_micros", "time", "tools")
    class ToolsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    ROUNDS_FIELD_NUMBER: _ClassVar[int]
    ERRORS_FIELD_NUMBER: _ClassVar[int]
    REPEATS_FIELD_NUMBER: _ClassVar[int]
    TOKENS_FIELD_NUMBER: _ClassVar[int]
    COST_MICROS_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    TOOLS_FIELD_NUMBER: _ClassVar[int]
    rounds: int
    errors: int
    repeats: int
    tokens: int
    cost_micros: int
    time: _duration_pb2.Duration
    tools: _containers.ScalarMap[str, int]
    def __init__(self, rounds: _Optional[int] = ..., errors: _Optional[int] = ..., repeats: _Optional[int] = ..., tokens: _Optional[int] = ..., cost_micros: _Optional[int] = ..., time: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., tools: _Optional[_Mapping[str, int]] = ...) -> None: ...

class Amount(_message.Message):
    __slots__ = ("cost_micros", "tokens", "tool_calls")
    COST_MICROS_FIELD_NUMBER: _ClassVar[int]
    TOKENS_FIELD_NUMBER: _ClassVar[int]
    TOOL_CALLS_FIELD_NUMBER: _ClassVar[int]
    cost_micros: int
    tokens: int
    tool_calls: int
    def __init__(self, cost_micros: _Optional[int] = ..., tokens: _Optional[int] = ..., tool_calls: _Optional[int] = ...) -> None: ...

class Usage(_message.Message):
    __slots__ = ("model_calls", "tool_calls", "input_tokens", "output_tokens", "cached_tokens", "reasoning_tokens", "cost_micros", "cost_unknown", "unconfirmed_calls", "unconfirmed_cost_micros")
    MODEL_CALLS_FIELD_NUMBER: _ClassVar[int]
    TOOL_CALLS_FIELD_NUMBER: _ClassVar[int]
    INPUT_TOKENS_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_TOKENS_FIELD_NUMBER: _ClassVar[int]
    CACHED_TOKENS_FIELD_NUMBER: _ClassVar[int]
    REASONING_TOKENS_FIELD_NUMBER: _ClassVar[int]
    COST_MICROS_FIELD_NUMBER: _ClassVar[int]
    COST_UNKNOWN_FIELD_NUMBER: _ClassVar[int]
    UNCONFIRMED_CALLS_FIELD_NUMBER: _ClassVar[int]
    UNCONFIRMED_COST_MICROS_FIELD_NUMBER: _ClassVar[int]
    model_calls: int
    tool_calls: int
    input_tokens: int
    output_tokens: int
    cached_tokens: int
    reasoning_tokens: int
    cost_micros: int
    cost_unknown: bool
    unconfirmed_calls: int
    unconfirmed_cost_micros: int
    def __init__(self, model_calls: _Optional[int] = ..., tool_calls: _Optional[int] = ..., input_tokens: _Optional[int] = ..., output_tokens: _Optional[int] = ..., cached_tokens: _Optional[int] = ..., reasoning_tokens: _Optional[int] = ..., cost_micros: _Optional[int] = ..., cost_unknown: bool = ..., unconfirmed_calls: _Optional[int] = ..., unconfirmed_cost_micros: _Optional[int] = ...) -> None: ...

class ModelChoice(_message.Message):
    __slots__ = ("provider", "strong", "small")
    PROVIDER_FIELD_NUMBER: _ClassVar[int]
    STRONG_FIELD_NUMBER: _ClassVar[int]
    SMALL_FIELD_NUMBER: _ClassVar[int]
    provider: str
    strong: str
    small: str
    def __init__(self, provider: _Optional[str] = ..., strong: _Optional[str] = ..., small: _Optional[str] = ...) -> None: ...
