from foray_worker.v1 import brief_pb2 as _brief_pb2
from foray_worker.v1 import discovery_pb2 as _discovery_pb2
from foray_worker.v1 import finding_pb2 as _finding_pb2
from foray_worker.v1 import study_pb2 as _study_pb2
from foray_worker.v1 import wait_pb2 as _wait_pb2
from google.protobuf import timestamp_pb2 as _timestamp_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class DoneWhen(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    DONE_WHEN_UNSPECIFIED: _ClassVar[DoneWhen]
    DONE_WHEN_ARTIFACT: _ClassVar[DoneWhen]
    DONE_WHEN_FINDINGS: _ClassVar[DoneWhen]
    DONE_WHEN_PROPOSAL: _ClassVar[DoneWhen]
    DONE_WHEN_WORDS: _ClassVar[DoneWhen]

class StepKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    STEP_KIND_UNSPECIFIED: _ClassVar[StepKind]
    STEP_KIND_CHAT: _ClassVar[StepKind]
    STEP_KIND_TOOL: _ClassVar[StepKind]
    STEP_KIND_EMBEDDINGS: _ClassVar[StepKind]
DONE_WHEN_UNSPECIFIED: DoneWhen
DONE_WHEN_ARTIFACT: DoneWhen
DONE_WHEN_FINDINGS: DoneWhen
DONE_WHEN_PROPOSAL: DoneWhen
DONE_WHEN_WORDS: DoneWhen
STEP_KIND_UNSPECIFIED: StepKind
STEP_KIND_CHAT: StepKind
STEP_KIND_TOOL: StepKind
STEP_KIND_EMBEDDINGS: StepKind

class TaskSpec(_message.Message):
    __slots__ = ("id", "kind", "brief", "subject", "aspects", "depends_on", "done_when", "optional", "final", "follow_up", "review", "send", "about", "words", "section", "for_outline", "find", "redo")
    ID_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    BRIEF_FIELD_NUMBER: _ClassVar[int]
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    ASPECTS_FIELD_NUMBER: _ClassVar[int]
    DEPENDS_ON_FIELD_NUMBER: _ClassVar[int]
    DONE_WHEN_FIELD_NUMBER: _ClassVar[int]
    OPTIONAL_FIELD_NUMBER: _ClassVar[int]
    FINAL_FIELD_NUMBER: _ClassVar[int]
    FOLLOW_UP_FIELD_NUMBER: _ClassVar[int]
    REVIEW_FIELD_NUMBER: _ClassVar[int]
    SEND_FIELD_NUMBER: _ClassVar[int]
    ABOUT_FIELD_NUMBER: _ClassVar[int]
    WORDS_FIELD_NUMBER: _ClassVar[int]
    SECTION_FIELD_NUMBER: _ClassVar[int]
    FOR_OUTLINE_FIELD_NUMBER: _ClassVar[int]
    FIND_FIELD_NUMBER: _ClassVar[int]
    REDO_FIELD_NUMBER: _ClassVar[int]
    id: str
    kind: str
    brief: str
    subject: str
    aspects: _containers.RepeatedScalarFieldContainer[str]
    depends_on: _containers.RepeatedScalarFieldContainer[str]
    done_when: DoneWhen
    optional: bool
    final: bool
    follow_up: bool
    review: bool
    send: _study_pb2.Send
    about: _containers.RepeatedScalarFieldContainer[str]
    words: _containers.RepeatedScalarFieldContainer[str]
    section: _brief_pb2.SectionPlan
    for_outline: bool
    find: _discovery_pb2.FindStep
    redo: bool
    def __init__(self, id: _Optional[str] = ..., kind: _Optional[str] = ..., brief: _Optional[str] = ..., subject: _Optional[str] = ..., aspects: _Optional[_Iterable[str]] = ..., depends_on: _Optional[_Iterable[str]] = ..., done_when: _Optional[_Union[DoneWhen, str]] = ..., optional: bool = ..., final: bool = ..., follow_up: bool = ..., review: bool = ..., send: _Optional[_Union[_study_pb2.Send, _Mapping]] = ..., about: _Optional[_Iterable[str]] = ..., words: _Optional[_Iterable[str]] = ..., section: _Optional[_Union[_brief_pb2.SectionPlan, _Mapping]] = ..., for_outline: bool = ..., find: _Optional[_Union[_discovery_pb2.FindStep, _Mapping]] = ..., redo: bool = ...) -> None: ...

class Task(_message.Message):
    __slots__ = ("format", "address", "brief", "inputs", "grant", "share", "brakes", "deadline", "traceparent", "model", "needs_price", "review_tools", "no_questions", "answered", "model_choices", "probe", "will_retry", "default_brakes")
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    ADDRESS_FIELD_NUMBER: _ClassVar[int]
    BRIEF_FIELD_NUMBER: _ClassVar[int]
    INPUTS_FIELD_NUMBER: _ClassVar[int]
    GRANT_FIELD_NUMBER: _ClassVar[int]
    SHARE_FIELD_NUMBER: _ClassVar[int]
    BRAKES_FIELD_NUMBER: _ClassVar[int]
    DEADLINE_FIELD_NUMBER: _ClassVar[int]
    TRACEPARENT_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    NEEDS_PRICE_FIELD_NUMBER: _ClassVar[int]
    REVIEW_TOOLS_FIELD_NUMBER: _ClassVar[int]
    NO_QUESTIONS_FIELD_NUMBER: _ClassVar[int]
    ANSWERED_FIELD_NUMBER: _ClassVar[int]
    MODEL_CHOICES_FIELD_NUMBER: _ClassVar[int]
    PROBE_FIELD_NUMBER: _ClassVar[int]
    WILL_RETRY_FIELD_NUMBER: _ClassVar[int]
    DEFAULT_BRAKES_FIELD_NUMBER: _ClassVar[int]
    format: int
    address: Address
    brief: Brief
    inputs: _containers.RepeatedCompositeFieldContainer[Input]
    grant: _study_pb2.Amount
    share: _study_pb2.Amount
    brakes: _study_pb2.Brakes
    deadline: _timestamp_pb2.Timestamp
    traceparent: str
    model: str
    needs_price: bool
    review_tools: _containers.RepeatedScalarFieldContainer[str]
    no_questions: bool
    answered: _containers.RepeatedCompositeFieldContainer[_wait_pb2.Wait]
    model_choices: _containers.RepeatedCompositeFieldContainer[_study_pb2.ModelChoice]
    probe: Outage
    will_retry: bool
    default_brakes: _study_pb2.Brakes
    def __init__(self, format: _Optional[int] = ..., address: _Optional[_Union[Address, _Mapping]] = ..., brief: _Optional[_Union[Brief, _Mapping]] = ..., inputs: _Optional[_Iterable[_Union[Input, _Mapping]]] = ..., grant: _Optional[_Union[_study_pb2.Amount, _Mapping]] = ..., share: _Optional[_Union[_study_pb2.Amount, _Mapping]] = ..., brakes: _Optional[_Union[_study_pb2.Brakes, _Mapping]] = ..., deadline: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., traceparent: _Optional[str] = ..., model: _Optional[str] = ..., needs_price: bool = ..., review_tools: _Optional[_Iterable[str]] = ..., no_questions: bool = ..., answered: _Optional[_Iterable[_Union[_wait_pb2.Wait, _Mapping]]] = ..., model_choices: _Optional[_Iterable[_Union[_study_pb2.ModelChoice, _Mapping]]] = ..., probe: _Optional[_Union[Outage, _Mapping]] = ..., will_retry: bool = ..., default_brakes: _Optional[_Union[_study_pb2.Brakes, _Mapping]] = ...) -> None: ...

class Outage(_message.Message):
    __slots__ = ("models", "reason", "since", "retry_at", "over")
    MODELS_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    SINCE_FIELD_NUMBER: _ClassVar[int]
    RETRY_AT_FIELD_NUMBER: _ClassVar[int]
    OVER_FIELD_NUMBER: _ClassVar[int]
    models: _containers.RepeatedScalarFieldContainer[str]
    reason: str
    since: _timestamp_pb2.Timestamp
    retry_at: _timestamp_pb2.Timestamp
    over: bool
    def __init__(self, models: _Optional[_Iterable[str]] = ..., reason: _Optional[str] = ..., since: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., retry_at: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., over: bool = ...) -> None: ...

class Address(_message.Message):
    __slots__ = ("run_id", "run_key", "pool", "kind", "task_id", "attempt")
    RUN_ID_FIELD_NUMBER: _ClassVar[int]
    RUN_KEY_FIELD_NUMBER: _ClassVar[int]
    POOL_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    TASK_ID_FIELD_NUMBER: _ClassVar[int]
    ATTEMPT_FIELD_NUMBER: _ClassVar[int]
    run_id: str
    run_key: str
    pool: str
    kind: str
    task_id: str
    attempt: int
    def __init__(self, run_id: _Optional[str] = ..., run_key: _Optional[str] = ..., pool: _Optional[str] = ..., kind: _Optional[str] = ..., task_id: _Optional[str] = ..., attempt: _Optional[int] = ...) -> None: ...

class Brief(_message.Message):
    __slots__ = ("goal", "text", "subject", "aspects", "sources", "rules", "language", "max_quotes", "follow_up", "earlier", "hints", "findings", "changes", "planning", "outgoing", "watch", "baseline", "compared_with", "writing", "find", "found_site")
    GOAL_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    ASPECTS_FIELD_NUMBER: _ClassVar[int]
    SOURCES_FIELD_NUMBER: _ClassVar[int]
    RULES_FIELD_NUMBER: _ClassVar[int]
    LANGUAGE_FIELD_NUMBER: _ClassVar[int]
    MAX_QUOTES_FIELD_NUMBER: _ClassVar[int]
    FOLLOW_UP_FIELD_NUMBER: _ClassVar[int]
    EARLIER_FIELD_NUMBER: _ClassVar[int]
    HINTS_FIELD_NUMBER: _ClassVar[int]
    FINDINGS_FIELD_NUMBER: _ClassVar[int]
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    PLANNING_FIELD_NUMBER: _ClassVar[int]
    OUTGOING_FIELD_NUMBER: _ClassVar[int]
    WATCH_FIELD_NUMBER: _ClassVar[int]
    BASELINE_FIELD_NUMBER: _ClassVar[int]
    COMPARED_WITH_FIELD_NUMBER: _ClassVar[int]
    WRITING_FIELD_NUMBER: _ClassVar[int]
    FIND_FIELD_NUMBER: _ClassVar[int]
    FOUND_SITE_FIELD_NUMBER: _ClassVar[int]
    goal: str
    text: str
    subject: _study_pb2.Subject
    aspects: _containers.RepeatedCompositeFieldContainer[_study_pb2.Aspect]
    sources: _containers.RepeatedScalarFieldContainer[str]
    rules: _study_pb2.SourceRules
    language: str
    max_quotes: int
    follow_up: bool
    earlier: _containers.RepeatedCompositeFieldContainer[_finding_pb2.Finding]
    hints: _containers.RepeatedCompositeFieldContainer[_finding_pb2.Hint]
    findings: _containers.RepeatedCompositeFieldContainer[_finding_pb2.Finding]
    changes: _containers.RepeatedCompositeFieldContainer[_finding_pb2.Change]
    planning: Planning
    outgoing: Outgoing
    watch: str
    baseline: _finding_pb2.Baseline
    compared_with: _containers.RepeatedCompositeFieldContainer[_finding_pb2.Finding]
    writing: _brief_pb2.Writing
    find: _discovery_pb2.FindStep
    found_site: bool
    def __init__(self, goal: _Optional[str] = ..., text: _Optional[str] = ..., subject: _Optional[_Union[_study_pb2.Subject, _Mapping]] = ..., aspects: _Optional[_Iterable[_Union[_study_pb2.Aspect, _Mapping]]] = ..., sources: _Optional[_Iterable[str]] = ..., rules: _Optional[_Union[_study_pb2.SourceRules, _Mapping]] = ..., language: _Optional[str] = ..., max_quotes: _Optional[int] = ..., follow_up: bool = ..., earlier: _Optional[_Iterable[_Union[_finding_pb2.Finding, _Mapping]]] = ..., hints: _Optional[_Iterable[_Union[_finding_pb2.Hint, _Mapping]]] = ..., findings: _Optional[_Iterable[_Union[_finding_pb2.Finding, _Mapping]]] = ..., changes: _Optional[_Iterable[_Union[_finding_pb2.Change, _Mapping]]] = ..., planning: _Optional[_Union[Planning, _Mapping]] = ..., outgoing: _Optional[_Union[Outgoing, _Mapping]] = ..., watch: _Optional[str] = ..., baseline: _Optional[_Union[_finding_pb2.Baseline, _Mapping]] = ..., compared_with: _Optional[_Iterable[_Union[_finding_pb2.Finding, _Mapping]]] = ..., writing: _Optional[_Union[_brief_pb2.Writing, _Mapping]] = ..., find: _Optional[_Union[_discovery_pb2.FindStep, _Mapping]] = ..., found_site: bool = ...) -> None: ...

class Outgoing(_message.Message):
    __slots__ = ("send", "run", "waits", "alerts", "plan")
    SEND_FIELD_NUMBER: _ClassVar[int]
    RUN_FIELD_NUMBER: _ClassVar[int]
    WAITS_FIELD_NUMBER: _ClassVar[int]
    ALERTS_FIELD_NUMBER: _ClassVar[int]
    PLAN_FIELD_NUMBER: _ClassVar[int]
    send: _study_pb2.Send
    run: bytes
    waits: _containers.RepeatedCompositeFieldContainer[_wait_pb2.Wait]
    alerts: _containers.RepeatedScalarFieldContainer[str]
    plan: _study_pb2.Study
    def __init__(self, send: _Optional[_Union[_study_pb2.Send, _Mapping]] = ..., run: _Optional[bytes] = ..., waits: _Optional[_Iterable[_Union[_wait_pb2.Wait, _Mapping]]] = ..., alerts: _Optional[_Iterable[str]] = ..., plan: _Optional[_Union[_study_pb2.Study, _Mapping]] = ...) -> None: ...

class Planning(_message.Message):
    __slots__ = ("kinds", "kept", "replaced", "reasons", "precedents", "rejected", "feedback", "words_only")
    KINDS_FIELD_NUMBER: _ClassVar[int]
    KEPT_FIELD_NUMBER: _ClassVar[int]
    REPLACED_FIELD_NUMBER: _ClassVar[int]
    REASONS_FIELD_NUMBER: _ClassVar[int]
    PRECEDENTS_FIELD_NUMBER: _ClassVar[int]
    REJECTED_FIELD_NUMBER: _ClassVar[int]
    FEEDBACK_FIELD_NUMBER: _ClassVar[int]
    WORDS_ONLY_FIELD_NUMBER: _ClassVar[int]
    kinds: _containers.RepeatedCompositeFieldContainer[Announcement]
    kept: _containers.RepeatedCompositeFieldContainer[TaskSpec]
    replaced: _containers.RepeatedCompositeFieldContainer[TaskSpec]
    reasons: _containers.RepeatedScalarFieldContainer[str]
    precedents: _containers.RepeatedCompositeFieldContainer[Precedent]
    rejected: Proposal
    feedback: _containers.RepeatedScalarFieldContainer[str]
    words_only: bool
    def __init__(self, kinds: _Optional[_Iterable[_Union[Announcement, _Mapping]]] = ..., kept: _Optional[_Iterable[_Union[TaskSpec, _Mapping]]] = ..., replaced: _Optional[_Iterable[_Union[TaskSpec, _Mapping]]] = ..., reasons: _Optional[_Iterable[str]] = ..., precedents: _Optional[_Iterable[_Union[Precedent, _Mapping]]] = ..., rejected: _Optional[_Union[Proposal, _Mapping]] = ..., feedback: _Optional[_Iterable[str]] = ..., words_only: bool = ...) -> None: ...

class Precedent(_message.Message):
    __slots__ = ("goal", "plan")
    GOAL_FIELD_NUMBER: _ClassVar[int]
    PLAN_FIELD_NUMBER: _ClassVar[int]
    goal: str
    plan: Proposal
    def __init__(self, goal: _Optional[str] = ..., plan: _Optional[_Union[Proposal, _Mapping]] = ...) -> None: ...

class Proposal(_message.Message):
    __slots__ = ("subjects", "aspects", "tasks")
    SUBJECTS_FIELD_NUMBER: _ClassVar[int]
    ASPECTS_FIELD_NUMBER: _ClassVar[int]
    TASKS_FIELD_NUMBER: _ClassVar[int]
    subjects: _containers.RepeatedCompositeFieldContainer[_study_pb2.Subject]
    aspects: _containers.RepeatedCompositeFieldContainer[_study_pb2.Aspect]
    tasks: _containers.RepeatedCompositeFieldContainer[TaskSpec]
    def __init__(self, subjects: _Optional[_Iterable[_Union[_study_pb2.Subject, _Mapping]]] = ..., aspects: _Optional[_Iterable[_Union[_study_pb2.Aspect, _Mapping]]] = ..., tasks: _Optional[_Iterable[_Union[TaskSpec, _Mapping]]] = ...) -> None: ...

class Input(_message.Message):
    __slots__ = ("task_id", "kind", "output", "error")
    TASK_ID_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    task_id: str
    kind: str
    output: Output
    error: str
    def __init__(self, task_id: _Optional[str] = ..., kind: _Optional[str] = ..., output: _Optional[_Union[Output, _Mapping]] = ..., error: _Optional[str] = ...) -> None: ...

class Output(_message.Message):
    __slots__ = ("text", "findings", "takeaways", "artifact", "proposal", "leads", "hints", "site", "notices", "unread", "unread_omitted", "exhausted", "page_comparison", "written", "find")
    TEXT_FIELD_NUMBER: _ClassVar[int]
    FINDINGS_FIELD_NUMBER: _ClassVar[int]
    TAKEAWAYS_FIELD_NUMBER: _ClassVar[int]
    ARTIFACT_FIELD_NUMBER: _ClassVar[int]
    PROPOSAL_FIELD_NUMBER: _ClassVar[int]
    LEADS_FIELD_NUMBER: _ClassVar[int]
    HINTS_FIELD_NUMBER: _ClassVar[int]
    SITE_FIELD_NUMBER: _ClassVar[int]
    NOTICES_FIELD_NUMBER: _ClassVar[int]
    UNREAD_FIELD_NUMBER: _ClassVar[int]
    UNREAD_OMITTED_FIELD_NUMBER: _ClassVar[int]
    EXHAUSTED_FIELD_NUMBER: _ClassVar[int]
    PAGE_COMPARISON_FIELD_NUMBER: _ClassVar[int]
    WRITTEN_FIELD_NUMBER: _ClassVar[int]
    FIND_FIELD_NUMBER: _ClassVar[int]
    text: str
    findings: _containers.RepeatedCompositeFieldContainer[_finding_pb2.Finding]
    takeaways: _containers.RepeatedCompositeFieldContainer[_finding_pb2.Takeaway]
    artifact: str
    proposal: Proposal
    leads: _containers.RepeatedScalarFieldContainer[str]
    hints: _containers.RepeatedCompositeFieldContainer[_finding_pb2.Hint]
    site: str
    notices: _containers.RepeatedScalarFieldContainer[str]
    unread: _containers.RepeatedCompositeFieldContainer[_finding_pb2.Unread]
    unread_omitted: int
    exhausted: bool
    page_comparison: _finding_pb2.PageComparison
    written: _brief_pb2.WrittenBrief
    find: _discovery_pb2.FindResult
    def __init__(self, text: _Optional[str] = ..., findings: _Optional[_Iterable[_Union[_finding_pb2.Finding, _Mapping]]] = ..., takeaways: _Optional[_Iterable[_Union[_finding_pb2.Takeaway, _Mapping]]] = ..., artifact: _Optional[str] = ..., proposal: _Optional[_Union[Proposal, _Mapping]] = ..., leads: _Optional[_Iterable[str]] = ..., hints: _Optional[_Iterable[_Union[_finding_pb2.Hint, _Mapping]]] = ..., site: _Optional[str] = ..., notices: _Optional[_Iterable[str]] = ..., unread: _Optional[_Iterable[_Union[_finding_pb2.Unread, _Mapping]]] = ..., unread_omitted: _Optional[int] = ..., exhausted: bool = ..., page_comparison: _Optional[_Union[_finding_pb2.PageComparison, _Mapping]] = ..., written: _Optional[_Union[_brief_pb2.WrittenBrief, _Mapping]] = ..., find: _Optional[_Union[_discovery_pb2.FindResult, _Mapping]] = ...) -> None: ...

class Result(_message.Message):
    __slots__ = ("format", "address", "output", "failure", "usage", "stop_reason", "capped", "waits", "outage")
    class UsageEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: _study_pb2.Usage
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[_study_pb2.Usage, _Mapping]] = ...) -> None: ...
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    ADDRESS_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_FIELD_NUMBER: _ClassVar[int]
    FAILURE_FIELD_NUMBER: _ClassVar[int]
    USAGE_FIELD_NUMBER: _ClassVar[int]
    STOP_REASON_FIELD_NUMBER: _ClassVar[int]
    CAPPED_FIELD_NUMBER: _ClassVar[int]
    WAITS_FIELD_NUMBER: _ClassVar[int]
    OUTAGE_FIELD_NUMBER: _ClassVar[int]
    format: int
    address: Address
    output: Output
    failure: Failure
    usage: _containers.MessageMap[str, _study_pb2.Usage]
    stop_reason: str
    capped: bool
    waits: _containers.RepeatedCompositeFieldContainer[_wait_pb2.Wait]
    outage: Outage
    def __init__(self, format: _Optional[int] = ..., address: _Optional[_Union[Address, _Mapping]] = ..., output: _Optional[_Union[Output, _Mapping]] = ..., failure: _Optional[_Union[Failure, _Mapping]] = ..., usage: _Optional[_Mapping[str, _study_pb2.Usage]] = ..., stop_reason: _Optional[str] = ..., capped: bool = ..., waits: _Optional[_Iterable[_Union[_wait_pb2.Wait, _Mapping]]] = ..., outage: _Optional[_Union[Outage, _Mapping]] = ...) -> None: ...

class Failure(_message.Message):
    __slots__ = ("message", "permanent", "halts_run", "code")
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    PERMANENT_FIELD_NUMBER: _ClassVar[int]
    HALTS_RUN_FIELD_NUMBER: _ClassVar[int]
    CODE_FIELD_NUMBER: _ClassVar[int]
    message: str
    permanent: bool
    halts_run: bool
    code: str
    def __init__(self, message: _Optional[str] = ..., permanent: bool = ..., halts_run: bool = ..., code: _Optional[str] = ...) -> None: ...

class Announcement(_message.Message):
    __slots__ = ("format", "worker_id", "kind", "description", "slots", "models", "tools", "typical", "typical_per_aspect", "floor", "host", "version", "model_choices", "reservation")
    class Model(_message.Message):
        __slots__ = ("alias", "name", "input_price", "output_price")
        ALIAS_FIELD_NUMBER: _ClassVar[int]
        NAME_FIELD_NUMBER: _ClassVar[int]
        INPUT_PRICE_FIELD_NUMBER: _ClassVar[int]
        OUTPUT_PRICE_FIELD_NUMBER: _ClassVar[int]
        alias: str
        name: str
        input_price: int
        output_price: int
        def __init__(self, alias: _Optional[str] = ..., name: _Optional[str] = ..., input_price: _Optional[int] = ..., output_price: _Optional[int] = ...) -> None: ...
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    WORKER_ID_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    SLOTS_FIELD_NUMBER: _ClassVar[int]
    MODELS_FIELD_NUMBER: _ClassVar[int]
    TOOLS_FIELD_NUMBER: _ClassVar[int]
    TYPICAL_FIELD_NUMBER: _ClassVar[int]
    TYPICAL_PER_ASPECT_FIELD_NUMBER: _ClassVar[int]
    FLOOR_FIELD_NUMBER: _ClassVar[int]
    HOST_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    MODEL_CHOICES_FIELD_NUMBER: _ClassVar[int]
    RESERVATION_FIELD_NUMBER: _ClassVar[int]
    format: int
    worker_id: str
    kind: str
    description: str
    slots: int
    models: _containers.RepeatedCompositeFieldContainer[Announcement.Model]
    tools: _containers.RepeatedScalarFieldContainer[str]
    typical: _study_pb2.Amount
    typical_per_aspect: _study_pb2.Amount
    floor: _study_pb2.Amount
    host: str
    version: str
    model_choices: _containers.RepeatedCompositeFieldContainer[_study_pb2.ModelChoice]
    reservation: _study_pb2.Amount
    def __init__(self, format: _Optional[int] = ..., worker_id: _Optional[str] = ..., kind: _Optional[str] = ..., description: _Optional[str] = ..., slots: _Optional[int] = ..., models: _Optional[_Iterable[_Union[Announcement.Model, _Mapping]]] = ..., tools: _Optional[_Iterable[str]] = ..., typical: _Optional[_Union[_study_pb2.Amount, _Mapping]] = ..., typical_per_aspect: _Optional[_Union[_study_pb2.Amount, _Mapping]] = ..., floor: _Optional[_Union[_study_pb2.Amount, _Mapping]] = ..., host: _Optional[str] = ..., version: _Optional[str] = ..., model_choices: _Optional[_Iterable[_Union[_study_pb2.ModelChoice, _Mapping]]] = ..., reservation: _Optional[_Union[_study_pb2.Amount, _Mapping]] = ...) -> None: ...

class JournalEntry(_message.Message):
    __slots__ = ("format", "attempt", "time", "claim", "intent", "outcome", "release", "end", "revocation")
    class Claim(_message.Message):
        __slots__ = ("worker_id", "nonce", "sent_by", "tools")
        WORKER_ID_FIELD_NUMBER: _ClassVar[int]
        NONCE_FIELD_NUMBER: _ClassVar[int]
        SENT_BY_FIELD_NUMBER: _ClassVar[int]
        TOOLS_FIELD_NUMBER: _ClassVar[int]
        worker_id: str
        nonce: bytes
        sent_by: str
        tools: _containers.RepeatedScalarFieldContainer[str]
        def __init__(self, worker_id: _Optional[str] = ..., nonce: _Optional[bytes] = ..., sent_by: _Optional[str] = ..., tools: _Optional[_Iterable[str]] = ...) -> None: ...
    class Intent(_message.Message):
        __slots__ = ("step", "key", "kind", "name", "request", "reserved", "attributes")
        class AttributesEntry(_message.Message):
            __slots__ = ("key", "value")
            KEY_FIELD_NUMBER: _ClassVar[int]
            VALUE_FIELD_NUMBER: _ClassVar[int]
            key: str
            value: str
            def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
        STEP_FIELD_NUMBER: _ClassVar[int]
        KEY_FIELD_NUMBER: _ClassVar[int]
        KIND_FIELD_NUMBER: _ClassVar[int]
        NAME_FIELD_NUMBER: _ClassVar[int]
        REQUEST_FIELD_NUMBER: _ClassVar[int]
        RESERVED_FIELD_NUMBER: _ClassVar[int]
        ATTRIBUTES_FIELD_NUMBER: _ClassVar[int]
        step: int
        key: bytes
        kind: StepKind
        name: str
        request: bytes
        reserved: _study_pb2.Usage
        attributes: _containers.ScalarMap[str, str]
        def __init__(self, step: _Optional[int] = ..., key: _Optional[bytes] = ..., kind: _Optional[_Union[StepKind, str]] = ..., name: _Optional[str] = ..., request: _Optional[bytes] = ..., reserved: _Optional[_Union[_study_pb2.Usage, _Mapping]] = ..., attributes: _Optional[_Mapping[str, str]] = ...) -> None: ...
    class Outcome(_message.Message):
        __slots__ = ("step", "response", "failure", "usage", "attributes")
        class AttributesEntry(_message.Message):
            __slots__ = ("key", "value")
            KEY_FIELD_NUMBER: _ClassVar[int]
            VALUE_FIELD_NUMBER: _ClassVar[int]
            key: str
            value: str
            def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
        STEP_FIELD_NUMBER: _ClassVar[int]
        RESPONSE_FIELD_NUMBER: _ClassVar[int]
        FAILURE_FIELD_NUMBER: _ClassVar[int]
        USAGE_FIELD_NUMBER: _ClassVar[int]
        ATTRIBUTES_FIELD_NUMBER: _ClassVar[int]
        step: int
        response: bytes
        failure: Failure
        usage: _study_pb2.Usage
        attributes: _containers.ScalarMap[str, str]
        def __init__(self, step: _Optional[int] = ..., response: _Optional[bytes] = ..., failure: _Optional[_Union[Failure, _Mapping]] = ..., usage: _Optional[_Union[_study_pb2.Usage, _Mapping]] = ..., attributes: _Optional[_Mapping[str, str]] = ...) -> None: ...
    class Release(_message.Message):
        __slots__ = ()
        def __init__(self) -> None: ...
    class Revocation(_message.Message):
        __slots__ = ("reason",)
        REASON_FIELD_NUMBER: _ClassVar[int]
        reason: str
        def __init__(self, reason: _Optional[str] = ...) -> None: ...
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    ATTEMPT_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    CLAIM_FIELD_NUMBER: _ClassVar[int]
    INTENT_FIELD_NUMBER: _ClassVar[int]
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    RELEASE_FIELD_NUMBER: _ClassVar[int]
    END_FIELD_NUMBER: _ClassVar[int]
    REVOCATION_FIELD_NUMBER: _ClassVar[int]
    format: int
    attempt: int
    time: _timestamp_pb2.Timestamp
    claim: JournalEntry.Claim
    intent: JournalEntry.Intent
    outcome: JournalEntry.Outcome
    release: JournalEntry.Release
    end: Result
    revocation: JournalEntry.Revocation
    def __init__(self, format: _Optional[int] = ..., attempt: _Optional[int] = ..., time: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., claim: _Optional[_Union[JournalEntry.Claim, _Mapping]] = ..., intent: _Optional[_Union[JournalEntry.Intent, _Mapping]] = ..., outcome: _Optional[_Union[JournalEntry.Outcome, _Mapping]] = ..., release: _Optional[_Union[JournalEntry.Release, _Mapping]] = ..., end: _Optional[_Union[Result, _Mapping]] = ..., revocation: _Optional[_Union[JournalEntry.Revocation, _Mapping]] = ...) -> None: ...

class RateState(_message.Message):
    __slots__ = ("format", "next", "paused", "circuits", "probing_until")
    class PausedEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: _timestamp_pb2.Timestamp
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ...) -> None: ...
    class CircuitsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: RateState.Circuit
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[RateState.Circuit, _Mapping]] = ...) -> None: ...
    class Circuit(_message.Message):
        __slots__ = ("failures", "open", "outage")
        FAILURES_FIELD_NUMBER: _ClassVar[int]
        OPEN_FIELD_NUMBER: _ClassVar[int]
        OUTAGE_FIELD_NUMBER: _ClassVar[int]
        failures: int
        open: bool
        outage: Outage
        def __init__(self, failures: _Optional[int] = ..., open: bool = ..., outage: _Optional[_Union[Outage, _Mapping]] = ...) -> None: ...
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    NEXT_FIELD_NUMBER: _ClassVar[int]
    PAUSED_FIELD_NUMBER: _ClassVar[int]
    CIRCUITS_FIELD_NUMBER: _ClassVar[int]
    PROBING_UNTIL_FIELD_NUMBER: _ClassVar[int]
    format: int
    next: _timestamp_pb2.Timestamp
    paused: _containers.MessageMap[str, _timestamp_pb2.Timestamp]
    circuits: _containers.MessageMap[str, RateState.Circuit]
    probing_until: _timestamp_pb2.Timestamp
    def __init__(self, format: _Optional[int] = ..., next: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., paused: _Optional[_Mapping[str, _timestamp_pb2.Timestamp]] = ..., circuits: _Optional[_Mapping[str, RateState.Circuit]] = ..., probing_until: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ...) -> None: ...
