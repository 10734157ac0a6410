from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class SentenceKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    SENTENCE_KIND_UNSPECIFIED: _ClassVar[SentenceKind]
    SENTENCE_KIND_INFERENCE: _ClassVar[SentenceKind]
    SENTENCE_KIND_RECOMMENDATION: _ClassVar[SentenceKind]

class DerivedKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    DERIVED_KIND_UNSPECIFIED: _ClassVar[DerivedKind]
    DERIVED_KIND_COUNT: _ClassVar[DerivedKind]
    DERIVED_KIND_RANKING: _ClassVar[DerivedKind]
    DERIVED_KIND_GAP: _ClassVar[DerivedKind]
SENTENCE_KIND_UNSPECIFIED: SentenceKind
SENTENCE_KIND_INFERENCE: SentenceKind
SENTENCE_KIND_RECOMMENDATION: SentenceKind
DERIVED_KIND_UNSPECIFIED: DerivedKind
DERIVED_KIND_COUNT: DerivedKind
DERIVED_KIND_RANKING: DerivedKind
DERIVED_KIND_GAP: DerivedKind

class WrittenBrief(_message.Message):
    __slots__ = ("title", "sections", "open_questions", "dropped", "outline", "basis")
    class Dropped(_message.Message):
        __slots__ = ("text", "reason")
        TEXT_FIELD_NUMBER: _ClassVar[int]
        REASON_FIELD_NUMBER: _ClassVar[int]
        text: str
        reason: str
        def __init__(self, text: _Optional[str] = ..., reason: _Optional[str] = ...) -> None: ...
    TITLE_FIELD_NUMBER: _ClassVar[int]
    SECTIONS_FIELD_NUMBER: _ClassVar[int]
    OPEN_QUESTIONS_FIELD_NUMBER: _ClassVar[int]
    DROPPED_FIELD_NUMBER: _ClassVar[int]
    OUTLINE_FIELD_NUMBER: _ClassVar[int]
    BASIS_FIELD_NUMBER: _ClassVar[int]
    title: str
    sections: _containers.RepeatedCompositeFieldContainer[BriefSection]
    open_questions: _containers.RepeatedScalarFieldContainer[str]
    dropped: _containers.RepeatedCompositeFieldContainer[WrittenBrief.Dropped]
    outline: _containers.RepeatedCompositeFieldContainer[SectionPlan]
    basis: int
    def __init__(self, title: _Optional[str] = ..., sections: _Optional[_Iterable[_Union[BriefSection, _Mapping]]] = ..., open_questions: _Optional[_Iterable[str]] = ..., dropped: _Optional[_Iterable[_Union[WrittenBrief.Dropped, _Mapping]]] = ..., outline: _Optional[_Iterable[_Union[SectionPlan, _Mapping]]] = ..., basis: _Optional[int] = ...) -> None: ...

class SectionPlan(_message.Message):
    __slots__ = ("heading", "purpose", "opening", "rival", "aspects", "findings", "question", "words")
    HEADING_FIELD_NUMBER: _ClassVar[int]
    PURPOSE_FIELD_NUMBER: _ClassVar[int]
    OPENING_FIELD_NUMBER: _ClassVar[int]
    RIVAL_FIELD_NUMBER: _ClassVar[int]
    ASPECTS_FIELD_NUMBER: _ClassVar[int]
    FINDINGS_FIELD_NUMBER: _ClassVar[int]
    QUESTION_FIELD_NUMBER: _ClassVar[int]
    WORDS_FIELD_NUMBER: _ClassVar[int]
    heading: str
    purpose: str
    opening: bool
    rival: str
    aspects: _containers.RepeatedScalarFieldContainer[str]
    findings: _containers.RepeatedScalarFieldContainer[str]
    question: str
    words: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, heading: _Optional[str] = ..., purpose: _Optional[str] = ..., opening: bool = ..., rival: _Optional[str] = ..., aspects: _Optional[_Iterable[str]] = ..., findings: _Optional[_Iterable[str]] = ..., question: _Optional[str] = ..., words: _Optional[_Iterable[str]] = ...) -> None: ...

class WrittenPart(_message.Message):
    __slots__ = ("section", "written")
    SECTION_FIELD_NUMBER: _ClassVar[int]
    WRITTEN_FIELD_NUMBER: _ClassVar[int]
    section: SectionPlan
    written: WrittenBrief
    def __init__(self, section: _Optional[_Union[SectionPlan, _Mapping]] = ..., written: _Optional[_Union[WrittenBrief, _Mapping]] = ...) -> None: ...

class Writing(_message.Message):
    __slots__ = ("section", "us", "may_research", "earlier", "subjects", "shared_sources", "low_budget", "headings", "matrix_suffices")
    SECTION_FIELD_NUMBER: _ClassVar[int]
    US_FIELD_NUMBER: _ClassVar[int]
    MAY_RESEARCH_FIELD_NUMBER: _ClassVar[int]
    EARLIER_FIELD_NUMBER: _ClassVar[int]
    SUBJECTS_FIELD_NUMBER: _ClassVar[int]
    SHARED_SOURCES_FIELD_NUMBER: _ClassVar[int]
    LOW_BUDGET_FIELD_NUMBER: _ClassVar[int]
    HEADINGS_FIELD_NUMBER: _ClassVar[int]
    MATRIX_SUFFICES_FIELD_NUMBER: _ClassVar[int]
    section: SectionPlan
    us: str
    may_research: bool
    earlier: WrittenBrief
    subjects: _containers.RepeatedScalarFieldContainer[str]
    shared_sources: bool
    low_budget: bool
    headings: _containers.RepeatedScalarFieldContainer[str]
    matrix_suffices: bool
    def __init__(self, section: _Optional[_Union[SectionPlan, _Mapping]] = ..., us: _Optional[str] = ..., may_research: bool = ..., earlier: _Optional[_Union[WrittenBrief, _Mapping]] = ..., subjects: _Optional[_Iterable[str]] = ..., shared_sources: bool = ..., low_budget: bool = ..., headings: _Optional[_Iterable[str]] = ..., matrix_suffices: bool = ...) -> None: ...

class BriefSection(_message.Message):
    __slots__ = ("heading", "opening", "rival", "sentences", "derived", "thinned", "lost_first")
    HEADING_FIELD_NUMBER: _ClassVar[int]
    OPENING_FIELD_NUMBER: _ClassVar[int]
    RIVAL_FIELD_NUMBER: _ClassVar[int]
    SENTENCES_FIELD_NUMBER: _ClassVar[int]
    DERIVED_FIELD_NUMBER: _ClassVar[int]
    THINNED_FIELD_NUMBER: _ClassVar[int]
    LOST_FIRST_FIELD_NUMBER: _ClassVar[int]
    heading: str
    opening: bool
    rival: str
    sentences: _containers.RepeatedCompositeFieldContainer[Sentence]
    derived: _containers.RepeatedCompositeFieldContainer[Derived]
    thinned: _containers.RepeatedScalarFieldContainer[int]
    lost_first: bool
    def __init__(self, heading: _Optional[str] = ..., opening: bool = ..., rival: _Optional[str] = ..., sentences: _Optional[_Iterable[_Union[Sentence, _Mapping]]] = ..., derived: _Optional[_Iterable[_Union[Derived, _Mapping]]] = ..., thinned: _Optional[_Iterable[int]] = ..., lost_first: bool = ...) -> None: ...

class Sentence(_message.Message):
    __slots__ = ("text", "citations", "kind", "paragraph", "row", "column")
    TEXT_FIELD_NUMBER: _ClassVar[int]
    CITATIONS_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    PARAGRAPH_FIELD_NUMBER: _ClassVar[int]
    ROW_FIELD_NUMBER: _ClassVar[int]
    COLUMN_FIELD_NUMBER: _ClassVar[int]
    text: str
    citations: _containers.RepeatedCompositeFieldContainer[Citation]
    kind: SentenceKind
    paragraph: int
    row: str
    column: str
    def __init__(self, text: _Optional[str] = ..., citations: _Optional[_Iterable[_Union[Citation, _Mapping]]] = ..., kind: _Optional[_Union[SentenceKind, str]] = ..., paragraph: _Optional[int] = ..., row: _Optional[str] = ..., column: _Optional[str] = ...) -> None: ...

class Citation(_message.Message):
    __slots__ = ("finding", "part", "derived")
    FINDING_FIELD_NUMBER: _ClassVar[int]
    PART_FIELD_NUMBER: _ClassVar[int]
    DERIVED_FIELD_NUMBER: _ClassVar[int]
    finding: str
    part: int
    derived: int
    def __init__(self, finding: _Optional[str] = ..., part: _Optional[int] = ..., derived: _Optional[int] = ...) -> None: ...

class Derived(_message.Message):
    __slots__ = ("kind", "aspect", "column", "unit", "members", "unlike", "unknown", "money")
    class Member(_message.Message):
        __slots__ = ("citation", "subject", "row", "value", "amount", "conditional")
        CITATION_FIELD_NUMBER: _ClassVar[int]
        SUBJECT_FIELD_NUMBER: _ClassVar[int]
        ROW_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        AMOUNT_FIELD_NUMBER: _ClassVar[int]
        CONDITIONAL_FIELD_NUMBER: _ClassVar[int]
        citation: Citation
        subject: str
        row: str
        value: str
        amount: float
        conditional: bool
        def __init__(self, citation: _Optional[_Union[Citation, _Mapping]] = ..., subject: _Optional[str] = ..., row: _Optional[str] = ..., value: _Optional[str] = ..., amount: _Optional[float] = ..., conditional: bool = ...) -> None: ...
    KIND_FIELD_NUMBER: _ClassVar[int]
    ASPECT_FIELD_NUMBER: _ClassVar[int]
    COLUMN_FIELD_NUMBER: _ClassVar[int]
    UNIT_FIELD_NUMBER: _ClassVar[int]
    MEMBERS_FIELD_NUMBER: _ClassVar[int]
    UNLIKE_FIELD_NUMBER: _ClassVar[int]
    UNKNOWN_FIELD_NUMBER: _ClassVar[int]
    MONEY_FIELD_NUMBER: _ClassVar[int]
    kind: DerivedKind
    aspect: str
    column: str
    unit: str
    members: _containers.RepeatedCompositeFieldContainer[Derived.Member]
    unlike: _containers.RepeatedCompositeFieldContainer[Derived.Member]
    unknown: _containers.RepeatedScalarFieldContainer[str]
    money: bool
    def __init__(self, kind: _Optional[_Union[DerivedKind, str]] = ..., aspect: _Optional[str] = ..., column: _Optional[str] = ..., unit: _Optional[str] = ..., members: _Optional[_Iterable[_Union[Derived.Member, _Mapping]]] = ..., unlike: _Optional[_Iterable[_Union[Derived.Member, _Mapping]]] = ..., unknown: _Optional[_Iterable[str]] = ..., money: bool = ...) -> None: ...
