from foray_worker.v1 import finding_pb2 as _finding_pb2
from foray_worker.v1 import study_pb2 as _study_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class CandidateVerdict(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    CANDIDATE_VERDICT_UNSPECIFIED: _ClassVar[CandidateVerdict]
    CANDIDATE_VERDICT_MATCH: _ClassVar[CandidateVerdict]
    CANDIDATE_VERDICT_NO: _ClassVar[CandidateVerdict]
    CANDIDATE_VERDICT_UNCLEAR: _ClassVar[CandidateVerdict]
CANDIDATE_VERDICT_UNSPECIFIED: CandidateVerdict
CANDIDATE_VERDICT_MATCH: CandidateVerdict
CANDIDATE_VERDICT_NO: CandidateVerdict
CANDIDATE_VERDICT_UNCLEAR: CandidateVerdict

class Discovery(_message.Message):
    __slots__ = ("stop_reason", "candidates", "rounds", "empty_rounds", "queries", "asked", "read", "omitted", "compared", "last_id")
    STOP_REASON_FIELD_NUMBER: _ClassVar[int]
    CANDIDATES_FIELD_NUMBER: _ClassVar[int]
    ROUNDS_FIELD_NUMBER: _ClassVar[int]
    EMPTY_ROUNDS_FIELD_NUMBER: _ClassVar[int]
    QUERIES_FIELD_NUMBER: _ClassVar[int]
    ASKED_FIELD_NUMBER: _ClassVar[int]
    READ_FIELD_NUMBER: _ClassVar[int]
    OMITTED_FIELD_NUMBER: _ClassVar[int]
    COMPARED_FIELD_NUMBER: _ClassVar[int]
    LAST_ID_FIELD_NUMBER: _ClassVar[int]
    stop_reason: str
    candidates: _containers.RepeatedCompositeFieldContainer[Candidate]
    rounds: int
    empty_rounds: int
    queries: _containers.RepeatedScalarFieldContainer[str]
    asked: _containers.RepeatedScalarFieldContainer[str]
    read: _containers.RepeatedScalarFieldContainer[str]
    omitted: int
    compared: bool
    last_id: int
    def __init__(self, stop_reason: _Optional[str] = ..., candidates: _Optional[_Iterable[_Union[Candidate, _Mapping]]] = ..., rounds: _Optional[int] = ..., empty_rounds: _Optional[int] = ..., queries: _Optional[_Iterable[str]] = ..., asked: _Optional[_Iterable[str]] = ..., read: _Optional[_Iterable[str]] = ..., omitted: _Optional[int] = ..., compared: bool = ..., last_id: _Optional[int] = ...) -> None: ...

class Candidate(_message.Message):
    __slots__ = ("id", "name", "site", "verdict", "reason", "subject", "earlier_subject", "aliases", "other_sites", "mentions", "identity", "criteria", "confirmed", "domain", "looked_up", "choice")
    class Choice(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        CHOICE_UNSPECIFIED: _ClassVar[Candidate.Choice]
        CHOICE_ADDED: _ClassVar[Candidate.Choice]
        CHOICE_REMOVED: _ClassVar[Candidate.Choice]
    CHOICE_UNSPECIFIED: Candidate.Choice
    CHOICE_ADDED: Candidate.Choice
    CHOICE_REMOVED: Candidate.Choice
    ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    SITE_FIELD_NUMBER: _ClassVar[int]
    VERDICT_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    EARLIER_SUBJECT_FIELD_NUMBER: _ClassVar[int]
    ALIASES_FIELD_NUMBER: _ClassVar[int]
    OTHER_SITES_FIELD_NUMBER: _ClassVar[int]
    MENTIONS_FIELD_NUMBER: _ClassVar[int]
    IDENTITY_FIELD_NUMBER: _ClassVar[int]
    CRITERIA_FIELD_NUMBER: _ClassVar[int]
    CONFIRMED_FIELD_NUMBER: _ClassVar[int]
    DOMAIN_FIELD_NUMBER: _ClassVar[int]
    LOOKED_UP_FIELD_NUMBER: _ClassVar[int]
    CHOICE_FIELD_NUMBER: _ClassVar[int]
    id: int
    name: str
    site: str
    verdict: CandidateVerdict
    reason: str
    subject: str
    earlier_subject: str
    aliases: _containers.RepeatedScalarFieldContainer[str]
    other_sites: _containers.RepeatedScalarFieldContainer[str]
    mentions: _containers.RepeatedCompositeFieldContainer[_finding_pb2.Evidence]
    identity: _finding_pb2.Evidence
    criteria: _containers.RepeatedCompositeFieldContainer[_finding_pb2.Finding]
    confirmed: bool
    domain: str
    looked_up: bool
    choice: Candidate.Choice
    def __init__(self, id: _Optional[int] = ..., name: _Optional[str] = ..., site: _Optional[str] = ..., verdict: _Optional[_Union[CandidateVerdict, str]] = ..., reason: _Optional[str] = ..., subject: _Optional[str] = ..., earlier_subject: _Optional[str] = ..., aliases: _Optional[_Iterable[str]] = ..., other_sites: _Optional[_Iterable[str]] = ..., mentions: _Optional[_Iterable[_Union[_finding_pb2.Evidence, _Mapping]]] = ..., identity: _Optional[_Union[_finding_pb2.Evidence, _Mapping]] = ..., criteria: _Optional[_Iterable[_Union[_finding_pb2.Finding, _Mapping]]] = ..., confirmed: bool = ..., domain: _Optional[str] = ..., looked_up: bool = ..., choice: _Optional[_Union[Candidate.Choice, str]] = ...) -> None: ...

class FindStep(_message.Message):
    __slots__ = ("action", "candidate", "name", "site", "look_up", "queries", "skip", "what", "criteria")
    class Action(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        ACTION_UNSPECIFIED: _ClassVar[FindStep.Action]
        ACTION_QUERIES: _ClassVar[FindStep.Action]
        ACTION_HARVEST: _ClassVar[FindStep.Action]
        ACTION_CONFIRM: _ClassVar[FindStep.Action]
        ACTION_TEST: _ClassVar[FindStep.Action]
    ACTION_UNSPECIFIED: FindStep.Action
    ACTION_QUERIES: FindStep.Action
    ACTION_HARVEST: FindStep.Action
    ACTION_CONFIRM: FindStep.Action
    ACTION_TEST: FindStep.Action
    ACTION_FIELD_NUMBER: _ClassVar[int]
    CANDIDATE_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    SITE_FIELD_NUMBER: _ClassVar[int]
    LOOK_UP_FIELD_NUMBER: _ClassVar[int]
    QUERIES_FIELD_NUMBER: _ClassVar[int]
    SKIP_FIELD_NUMBER: _ClassVar[int]
    WHAT_FIELD_NUMBER: _ClassVar[int]
    CRITERIA_FIELD_NUMBER: _ClassVar[int]
    action: FindStep.Action
    candidate: int
    name: str
    site: str
    look_up: bool
    queries: _containers.RepeatedScalarFieldContainer[str]
    skip: _containers.RepeatedScalarFieldContainer[str]
    what: str
    criteria: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, action: _Optional[_Union[FindStep.Action, str]] = ..., candidate: _Optional[int] = ..., name: _Optional[str] = ..., site: _Optional[str] = ..., look_up: bool = ..., queries: _Optional[_Iterable[str]] = ..., skip: _Optional[_Iterable[str]] = ..., what: _Optional[str] = ..., criteria: _Optional[_Iterable[str]] = ...) -> None: ...

class FindResult(_message.Message):
    __slots__ = ("queries", "words", "candidates", "read")
    QUERIES_FIELD_NUMBER: _ClassVar[int]
    WORDS_FIELD_NUMBER: _ClassVar[int]
    CANDIDATES_FIELD_NUMBER: _ClassVar[int]
    READ_FIELD_NUMBER: _ClassVar[int]
    queries: _containers.RepeatedScalarFieldContainer[str]
    words: _containers.RepeatedCompositeFieldContainer[_study_pb2.Aspect]
    candidates: _containers.RepeatedCompositeFieldContainer[Candidate]
    read: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, queries: _Optional[_Iterable[str]] = ..., words: _Optional[_Iterable[_Union[_study_pb2.Aspect, _Mapping]]] = ..., candidates: _Optional[_Iterable[_Union[Candidate, _Mapping]]] = ..., read: _Optional[_Iterable[str]] = ...) -> None: ...
