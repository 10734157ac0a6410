from google.protobuf import timestamp_pb2 as _timestamp_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Party(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    PARTY_UNSPECIFIED: _ClassVar[Party]
    PARTY_VENDOR: _ClassVar[Party]
    PARTY_THIRD_PARTY: _ClassVar[Party]

class FindingStatus(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    FINDING_STATUS_UNSPECIFIED: _ClassVar[FindingStatus]
    FINDING_STATUS_SUPPORTED: _ClassVar[FindingStatus]
    FINDING_STATUS_EXCERPT: _ClassVar[FindingStatus]
    FINDING_STATUS_CONFLICTING: _ClassVar[FindingStatus]
    FINDING_STATUS_NOT_FOUND: _ClassVar[FindingStatus]
    FINDING_STATUS_BLOCKED: _ClassVar[FindingStatus]
    FINDING_STATUS_OUT_OF_BUDGET: _ClassVar[FindingStatus]
    FINDING_STATUS_FAILED: _ClassVar[FindingStatus]

class Origin(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    ORIGIN_UNSPECIFIED: _ClassVar[Origin]
    ORIGIN_MODEL: _ClassVar[Origin]
    ORIGIN_RETRIEVAL: _ClassVar[Origin]
    ORIGIN_PINNED: _ClassVar[Origin]
    ORIGIN_DERIVED: _ClassVar[Origin]

class ChangeKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    CHANGE_KIND_UNSPECIFIED: _ClassVar[ChangeKind]
    CHANGE_KIND_JUDGED: _ClassVar[ChangeKind]
    CHANGE_KIND_EDIT: _ClassVar[ChangeKind]
    CHANGE_KIND_CORRECTION: _ClassVar[ChangeKind]
PARTY_UNSPECIFIED: Party
PARTY_VENDOR: Party
PARTY_THIRD_PARTY: Party
FINDING_STATUS_UNSPECIFIED: FindingStatus
FINDING_STATUS_SUPPORTED: FindingStatus
FINDING_STATUS_EXCERPT: FindingStatus
FINDING_STATUS_CONFLICTING: FindingStatus
FINDING_STATUS_NOT_FOUND: FindingStatus
FINDING_STATUS_BLOCKED: FindingStatus
FINDING_STATUS_OUT_OF_BUDGET: FindingStatus
FINDING_STATUS_FAILED: FindingStatus
ORIGIN_UNSPECIFIED: Origin
ORIGIN_MODEL: Origin
ORIGIN_RETRIEVAL: Origin
ORIGIN_PINNED: Origin
ORIGIN_DERIVED: Origin
CHANGE_KIND_UNSPECIFIED: ChangeKind
CHANGE_KIND_JUDGED: ChangeKind
CHANGE_KIND_EDIT: ChangeKind
CHANGE_KIND_CORRECTION: ChangeKind

class Evidence(_message.Message):
    __slots__ = ("quote", "context", "url", "title", "fetched_at", "published_at", "sha256", "page", "party", "place", "extractor")
    QUOTE_FIELD_NUMBER: _ClassVar[int]
    CONTEXT_FIELD_NUMBER: _ClassVar[int]
    URL_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    FETCHED_AT_FIELD_NUMBER: _ClassVar[int]
    PUBLISHED_AT_FIELD_NUMBER: _ClassVar[int]
    SHA256_FIELD_NUMBER: _ClassVar[int]
    PAGE_FIELD_NUMBER: _ClassVar[int]
    PARTY_FIELD_NUMBER: _ClassVar[int]
    PLACE_FIELD_NUMBER: _ClassVar[int]
    EXTRACTOR_FIELD_NUMBER: _ClassVar[int]
    quote: str
    context: str
    url: str
    title: str
    fetched_at: _timestamp_pb2.Timestamp
    published_at: _timestamp_pb2.Timestamp
    sha256: str
    page: int
    party: Party
    place: Place
    extractor: int
    def __init__(self, quote: _Optional[str] = ..., context: _Optional[str] = ..., url: _Optional[str] = ..., title: _Optional[str] = ..., fetched_at: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., published_at: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., sha256: _Optional[str] = ..., page: _Optional[int] = ..., party: _Optional[_Union[Party, str]] = ..., place: _Optional[_Union[Place, _Mapping]] = ..., extractor: _Optional[int] = ...) -> None: ...

class Place(_message.Message):
    __slots__ = ("section", "card", "tabs", "lead_in", "hidden", "control", "embedded", "notes", "columns", "rows")
    class Column(_message.Message):
        __slots__ = ("path",)
        PATH_FIELD_NUMBER: _ClassVar[int]
        path: _containers.RepeatedScalarFieldContainer[str]
        def __init__(self, path: _Optional[_Iterable[str]] = ...) -> None: ...
    class Row(_message.Message):
        __slots__ = ("path", "cells")
        PATH_FIELD_NUMBER: _ClassVar[int]
        CELLS_FIELD_NUMBER: _ClassVar[int]
        path: _containers.RepeatedScalarFieldContainer[str]
        cells: _containers.RepeatedScalarFieldContainer[str]
        def __init__(self, path: _Optional[_Iterable[str]] = ..., cells: _Optional[_Iterable[str]] = ...) -> None: ...
    SECTION_FIELD_NUMBER: _ClassVar[int]
    CARD_FIELD_NUMBER: _ClassVar[int]
    TABS_FIELD_NUMBER: _ClassVar[int]
    LEAD_IN_FIELD_NUMBER: _ClassVar[int]
    HIDDEN_FIELD_NUMBER: _ClassVar[int]
    CONTROL_FIELD_NUMBER: _ClassVar[int]
    EMBEDDED_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    COLUMNS_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    section: _containers.RepeatedScalarFieldContainer[str]
    card: str
    tabs: _containers.RepeatedScalarFieldContainer[str]
    lead_in: str
    hidden: bool
    control: str
    embedded: bool
    notes: _containers.RepeatedScalarFieldContainer[str]
    columns: _containers.RepeatedCompositeFieldContainer[Place.Column]
    rows: _containers.RepeatedCompositeFieldContainer[Place.Row]
    def __init__(self, section: _Optional[_Iterable[str]] = ..., card: _Optional[str] = ..., tabs: _Optional[_Iterable[str]] = ..., lead_in: _Optional[str] = ..., hidden: bool = ..., control: _Optional[str] = ..., embedded: bool = ..., notes: _Optional[_Iterable[str]] = ..., columns: _Optional[_Iterable[_Union[Place.Column, _Mapping]]] = ..., rows: _Optional[_Iterable[_Union[Place.Row, _Mapping]]] = ...) -> None: ...

class Finding(_message.Message):
    __slots__ = ("id", "subject", "aspect", "status", "reason", "value", "typed_value", "origin", "stale", "pages_read", "evidence", "judged", "reused", "source_changed", "key", "likeliest_unread", "partial", "formula", "refused", "parts", "searched", "comparison", "pinned_by", "pin_note", "uncompared", "cancelled")
    ID_FIELD_NUMBER: _ClassVar[int]
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    ASPECT_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    TYPED_VALUE_FIELD_NUMBER: _ClassVar[int]
    ORIGIN_FIELD_NUMBER: _ClassVar[int]
    STALE_FIELD_NUMBER: _ClassVar[int]
    PAGES_READ_FIELD_NUMBER: _ClassVar[int]
    EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    JUDGED_FIELD_NUMBER: _ClassVar[int]
    REUSED_FIELD_NUMBER: _ClassVar[int]
    SOURCE_CHANGED_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    LIKELIEST_UNREAD_FIELD_NUMBER: _ClassVar[int]
    PARTIAL_FIELD_NUMBER: _ClassVar[int]
    FORMULA_FIELD_NUMBER: _ClassVar[int]
    REFUSED_FIELD_NUMBER: _ClassVar[int]
    PARTS_FIELD_NUMBER: _ClassVar[int]
    SEARCHED_FIELD_NUMBER: _ClassVar[int]
    COMPARISON_FIELD_NUMBER: _ClassVar[int]
    PINNED_BY_FIELD_NUMBER: _ClassVar[int]
    PIN_NOTE_FIELD_NUMBER: _ClassVar[int]
    UNCOMPARED_FIELD_NUMBER: _ClassVar[int]
    CANCELLED_FIELD_NUMBER: _ClassVar[int]
    id: str
    subject: str
    aspect: str
    status: FindingStatus
    reason: str
    value: str
    typed_value: TypedValue
    origin: Origin
    stale: bool
    pages_read: int
    evidence: _containers.RepeatedCompositeFieldContainer[Evidence]
    judged: _containers.RepeatedScalarFieldContainer[int]
    reused: bool
    source_changed: bool
    key: str
    likeliest_unread: str
    partial: bool
    formula: str
    refused: _containers.RepeatedCompositeFieldContainer[Refusal]
    parts: _containers.RepeatedCompositeFieldContainer[Part]
    searched: Searched
    comparison: Comparison
    pinned_by: str
    pin_note: str
    uncompared: str
    cancelled: bool
    def __init__(self, id: _Optional[str] = ..., subject: _Optional[str] = ..., aspect: _Optional[str] = ..., status: _Optional[_Union[FindingStatus, str]] = ..., reason: _Optional[str] = ..., value: _Optional[str] = ..., typed_value: _Optional[_Union[TypedValue, _Mapping]] = ..., origin: _Optional[_Union[Origin, str]] = ..., stale: bool = ..., pages_read: _Optional[int] = ..., evidence: _Optional[_Iterable[_Union[Evidence, _Mapping]]] = ..., judged: _Optional[_Iterable[int]] = ..., reused: bool = ..., source_changed: bool = ..., key: _Optional[str] = ..., likeliest_unread: _Optional[str] = ..., partial: bool = ..., formula: _Optional[str] = ..., refused: _Optional[_Iterable[_Union[Refusal, _Mapping]]] = ..., parts: _Optional[_Iterable[_Union[Part, _Mapping]]] = ..., searched: _Optional[_Union[Searched, _Mapping]] = ..., comparison: _Optional[_Union[Comparison, _Mapping]] = ..., pinned_by: _Optional[str] = ..., pin_note: _Optional[str] = ..., uncompared: _Optional[str] = ..., cancelled: bool = ...) -> None: ...

class Comparison(_message.Message):
    __slots__ = ("finding", "same_as", "differs_from", "first")
    FINDING_FIELD_NUMBER: _ClassVar[int]
    SAME_AS_FIELD_NUMBER: _ClassVar[int]
    DIFFERS_FROM_FIELD_NUMBER: _ClassVar[int]
    FIRST_FIELD_NUMBER: _ClassVar[int]
    finding: int
    same_as: _containers.RepeatedScalarFieldContainer[int]
    differs_from: _containers.RepeatedScalarFieldContainer[int]
    first: Finding
    def __init__(self, finding: _Optional[int] = ..., same_as: _Optional[_Iterable[int]] = ..., differs_from: _Optional[_Iterable[int]] = ..., first: _Optional[_Union[Finding, _Mapping]] = ...) -> None: ...

class Part(_message.Message):
    __slots__ = ("value", "evidence", "formula", "typed_value")
    VALUE_FIELD_NUMBER: _ClassVar[int]
    EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    FORMULA_FIELD_NUMBER: _ClassVar[int]
    TYPED_VALUE_FIELD_NUMBER: _ClassVar[int]
    value: str
    evidence: _containers.RepeatedScalarFieldContainer[int]
    formula: str
    typed_value: TypedValue
    def __init__(self, value: _Optional[str] = ..., evidence: _Optional[_Iterable[int]] = ..., formula: _Optional[str] = ..., typed_value: _Optional[_Union[TypedValue, _Mapping]] = ...) -> None: ...

class Refusal(_message.Message):
    __slots__ = ("value", "reason", "evidence")
    VALUE_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    value: str
    reason: str
    evidence: _containers.RepeatedCompositeFieldContainer[Evidence]
    def __init__(self, value: _Optional[str] = ..., reason: _Optional[str] = ..., evidence: _Optional[_Iterable[_Union[Evidence, _Mapping]]] = ...) -> None: ...

class Searched(_message.Message):
    __slots__ = ("read", "unread", "words")
    READ_FIELD_NUMBER: _ClassVar[int]
    UNREAD_FIELD_NUMBER: _ClassVar[int]
    WORDS_FIELD_NUMBER: _ClassVar[int]
    read: _containers.RepeatedScalarFieldContainer[str]
    unread: _containers.RepeatedScalarFieldContainer[str]
    words: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, read: _Optional[_Iterable[str]] = ..., unread: _Optional[_Iterable[str]] = ..., words: _Optional[_Iterable[str]] = ...) -> None: ...

class Unread(_message.Message):
    __slots__ = ("subject", "url", "reason", "transient")
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    URL_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    TRANSIENT_FIELD_NUMBER: _ClassVar[int]
    subject: str
    url: str
    reason: str
    transient: bool
    def __init__(self, subject: _Optional[str] = ..., url: _Optional[str] = ..., reason: _Optional[str] = ..., transient: bool = ...) -> None: ...

class TypedValue(_message.Message):
    __slots__ = ("yes", "number", "price", "date", "choice", "list", "table")
    class Number(_message.Message):
        __slots__ = ("amount", "unit")
        AMOUNT_FIELD_NUMBER: _ClassVar[int]
        UNIT_FIELD_NUMBER: _ClassVar[int]
        amount: float
        unit: str
        def __init__(self, amount: _Optional[float] = ..., unit: _Optional[str] = ...) -> None: ...
    class Price(_message.Message):
        __slots__ = ("amount", "currency", "unit", "period", "billing")
        AMOUNT_FIELD_NUMBER: _ClassVar[int]
        CURRENCY_FIELD_NUMBER: _ClassVar[int]
        UNIT_FIELD_NUMBER: _ClassVar[int]
        PERIOD_FIELD_NUMBER: _ClassVar[int]
        BILLING_FIELD_NUMBER: _ClassVar[int]
        amount: float
        currency: str
        unit: str
        period: str
        billing: str
        def __init__(self, amount: _Optional[float] = ..., currency: _Optional[str] = ..., unit: _Optional[str] = ..., period: _Optional[str] = ..., billing: _Optional[str] = ...) -> None: ...
    class List(_message.Message):
        __slots__ = ("items",)
        ITEMS_FIELD_NUMBER: _ClassVar[int]
        items: _containers.RepeatedScalarFieldContainer[str]
        def __init__(self, items: _Optional[_Iterable[str]] = ...) -> None: ...
    class Table(_message.Message):
        __slots__ = ("columns", "rows")
        class Row(_message.Message):
            __slots__ = ("cells",)
            CELLS_FIELD_NUMBER: _ClassVar[int]
            cells: _containers.RepeatedCompositeFieldContainer[Part]
            def __init__(self, cells: _Optional[_Iterable[_Union[Part, _Mapping]]] = ...) -> None: ...
        COLUMNS_FIELD_NUMBER: _ClassVar[int]
        ROWS_FIELD_NUMBER: _ClassVar[int]
        columns: _containers.RepeatedScalarFieldContainer[str]
        rows: _containers.RepeatedCompositeFieldContainer[TypedValue.Table.Row]
        def __init__(self, columns: _Optional[_Iterable[str]] = ..., rows: _Optional[_Iterable[_Union[TypedValue.Table.Row, _Mapping]]] = ...) -> None: ...
    YES_FIELD_NUMBER: _ClassVar[int]
    NUMBER_FIELD_NUMBER: _ClassVar[int]
    PRICE_FIELD_NUMBER: _ClassVar[int]
    DATE_FIELD_NUMBER: _ClassVar[int]
    CHOICE_FIELD_NUMBER: _ClassVar[int]
    LIST_FIELD_NUMBER: _ClassVar[int]
    TABLE_FIELD_NUMBER: _ClassVar[int]
    yes: bool
    number: TypedValue.Number
    price: TypedValue.Price
    date: str
    choice: str
    list: TypedValue.List
    table: TypedValue.Table
    def __init__(self, yes: bool = ..., number: _Optional[_Union[TypedValue.Number, _Mapping]] = ..., price: _Optional[_Union[TypedValue.Price, _Mapping]] = ..., date: _Optional[str] = ..., choice: _Optional[str] = ..., list: _Optional[_Union[TypedValue.List, _Mapping]] = ..., table: _Optional[_Union[TypedValue.Table, _Mapping]] = ...) -> None: ...

class Takeaway(_message.Message):
    __slots__ = ("text", "findings", "inference")
    TEXT_FIELD_NUMBER: _ClassVar[int]
    FINDINGS_FIELD_NUMBER: _ClassVar[int]
    INFERENCE_FIELD_NUMBER: _ClassVar[int]
    text: str
    findings: _containers.RepeatedScalarFieldContainer[str]
    inference: bool
    def __init__(self, text: _Optional[str] = ..., findings: _Optional[_Iterable[str]] = ..., inference: bool = ...) -> None: ...

class Change(_message.Message):
    __slots__ = ("before", "after", "kind", "prices", "drifted_from")
    BEFORE_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    PRICES_FIELD_NUMBER: _ClassVar[int]
    DRIFTED_FROM_FIELD_NUMBER: _ClassVar[int]
    before: Finding
    after: Finding
    kind: ChangeKind
    prices: _containers.RepeatedCompositeFieldContainer[PriceMove]
    drifted_from: str
    def __init__(self, before: _Optional[_Union[Finding, _Mapping]] = ..., after: _Optional[_Union[Finding, _Mapping]] = ..., kind: _Optional[_Union[ChangeKind, str]] = ..., prices: _Optional[_Iterable[_Union[PriceMove, _Mapping]]] = ..., drifted_from: _Optional[str] = ...) -> None: ...

class PriceMove(_message.Message):
    __slots__ = ("row", "column", "before", "after", "currency")
    ROW_FIELD_NUMBER: _ClassVar[int]
    COLUMN_FIELD_NUMBER: _ClassVar[int]
    BEFORE_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    CURRENCY_FIELD_NUMBER: _ClassVar[int]
    row: str
    column: str
    before: float
    after: float
    currency: str
    def __init__(self, row: _Optional[str] = ..., column: _Optional[str] = ..., before: _Optional[float] = ..., after: _Optional[float] = ..., currency: _Optional[str] = ...) -> None: ...

class PageChange(_message.Message):
    __slots__ = ("subject", "url", "before", "after", "context", "important", "title", "kind", "price", "watched", "before_at")
    class Kind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        KIND_UNSPECIFIED: _ClassVar[PageChange.Kind]
        KIND_PRICE: _ClassVar[PageChange.Kind]
        KIND_PLAN: _ClassVar[PageChange.Kind]
        KIND_PAGE_GONE: _ClassVar[PageChange.Kind]
        KIND_PAGE_NEW: _ClassVar[PageChange.Kind]
        KIND_FIGURE: _ClassVar[PageChange.Kind]
        KIND_FEATURE: _ClassVar[PageChange.Kind]
        KIND_DATE: _ClassVar[PageChange.Kind]
        KIND_RELEASE: _ClassVar[PageChange.Kind]
        KIND_WORDING: _ClassVar[PageChange.Kind]
    KIND_UNSPECIFIED: PageChange.Kind
    KIND_PRICE: PageChange.Kind
    KIND_PLAN: PageChange.Kind
    KIND_PAGE_GONE: PageChange.Kind
    KIND_PAGE_NEW: PageChange.Kind
    KIND_FIGURE: PageChange.Kind
    KIND_FEATURE: PageChange.Kind
    KIND_DATE: PageChange.Kind
    KIND_RELEASE: PageChange.Kind
    KIND_WORDING: PageChange.Kind
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    URL_FIELD_NUMBER: _ClassVar[int]
    BEFORE_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    CONTEXT_FIELD_NUMBER: _ClassVar[int]
    IMPORTANT_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    PRICE_FIELD_NUMBER: _ClassVar[int]
    WATCHED_FIELD_NUMBER: _ClassVar[int]
    BEFORE_AT_FIELD_NUMBER: _ClassVar[int]
    subject: str
    url: str
    before: str
    after: str
    context: str
    important: bool
    title: str
    kind: PageChange.Kind
    price: PriceMove
    watched: bool
    before_at: _timestamp_pb2.Timestamp
    def __init__(self, subject: _Optional[str] = ..., url: _Optional[str] = ..., before: _Optional[str] = ..., after: _Optional[str] = ..., context: _Optional[str] = ..., important: bool = ..., title: _Optional[str] = ..., kind: _Optional[_Union[PageChange.Kind, str]] = ..., price: _Optional[_Union[PriceMove, _Mapping]] = ..., watched: bool = ..., before_at: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ...) -> None: ...

class PageCheck(_message.Message):
    __slots__ = ("compared", "unchecked", "unchecked_omitted", "changes_omitted", "waiting", "never_read")
    COMPARED_FIELD_NUMBER: _ClassVar[int]
    UNCHECKED_FIELD_NUMBER: _ClassVar[int]
    UNCHECKED_OMITTED_FIELD_NUMBER: _ClassVar[int]
    CHANGES_OMITTED_FIELD_NUMBER: _ClassVar[int]
    WAITING_FIELD_NUMBER: _ClassVar[int]
    NEVER_READ_FIELD_NUMBER: _ClassVar[int]
    compared: int
    unchecked: _containers.RepeatedCompositeFieldContainer[Unread]
    unchecked_omitted: int
    changes_omitted: int
    waiting: int
    never_read: int
    def __init__(self, compared: _Optional[int] = ..., unchecked: _Optional[_Iterable[_Union[Unread, _Mapping]]] = ..., unchecked_omitted: _Optional[int] = ..., changes_omitted: _Optional[int] = ..., waiting: _Optional[int] = ..., never_read: _Optional[int] = ...) -> None: ...

class Baseline(_message.Message):
    __slots__ = ("subject", "copies")
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    COPIES_FIELD_NUMBER: _ClassVar[int]
    subject: str
    copies: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, subject: _Optional[str] = ..., copies: _Optional[_Iterable[str]] = ...) -> None: ...

class PageCopies(_message.Message):
    __slots__ = ("copies", "seen", "seen_blob")
    class Copy(_message.Message):
        __slots__ = ("key", "url", "title", "sha256", "read_at", "key_page", "age", "gone", "doubted")
        KEY_FIELD_NUMBER: _ClassVar[int]
        URL_FIELD_NUMBER: _ClassVar[int]
        TITLE_FIELD_NUMBER: _ClassVar[int]
        SHA256_FIELD_NUMBER: _ClassVar[int]
        READ_AT_FIELD_NUMBER: _ClassVar[int]
        KEY_PAGE_FIELD_NUMBER: _ClassVar[int]
        AGE_FIELD_NUMBER: _ClassVar[int]
        GONE_FIELD_NUMBER: _ClassVar[int]
        DOUBTED_FIELD_NUMBER: _ClassVar[int]
        key: str
        url: str
        title: str
        sha256: str
        read_at: _timestamp_pb2.Timestamp
        key_page: bool
        age: int
        gone: bool
        doubted: bool
        def __init__(self, key: _Optional[str] = ..., url: _Optional[str] = ..., title: _Optional[str] = ..., sha256: _Optional[str] = ..., read_at: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., key_page: bool = ..., age: _Optional[int] = ..., gone: bool = ..., doubted: bool = ...) -> None: ...
    COPIES_FIELD_NUMBER: _ClassVar[int]
    SEEN_FIELD_NUMBER: _ClassVar[int]
    SEEN_BLOB_FIELD_NUMBER: _ClassVar[int]
    copies: _containers.RepeatedCompositeFieldContainer[PageCopies.Copy]
    seen: _containers.RepeatedScalarFieldContainer[int]
    seen_blob: str
    def __init__(self, copies: _Optional[_Iterable[_Union[PageCopies.Copy, _Mapping]]] = ..., seen: _Optional[_Iterable[int]] = ..., seen_blob: _Optional[str] = ...) -> None: ...

class PageComparison(_message.Message):
    __slots__ = ("copies", "changes", "changes_omitted", "compared", "waiting", "unchecked", "never_read")
    COPIES_FIELD_NUMBER: _ClassVar[int]
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    CHANGES_OMITTED_FIELD_NUMBER: _ClassVar[int]
    COMPARED_FIELD_NUMBER: _ClassVar[int]
    WAITING_FIELD_NUMBER: _ClassVar[int]
    UNCHECKED_FIELD_NUMBER: _ClassVar[int]
    NEVER_READ_FIELD_NUMBER: _ClassVar[int]
    copies: str
    changes: _containers.RepeatedCompositeFieldContainer[PageChange]
    changes_omitted: int
    compared: _containers.RepeatedScalarFieldContainer[str]
    waiting: _containers.RepeatedScalarFieldContainer[str]
    unchecked: _containers.RepeatedCompositeFieldContainer[Unread]
    never_read: int
    def __init__(self, copies: _Optional[str] = ..., changes: _Optional[_Iterable[_Union[PageChange, _Mapping]]] = ..., changes_omitted: _Optional[int] = ..., compared: _Optional[_Iterable[str]] = ..., waiting: _Optional[_Iterable[str]] = ..., unchecked: _Optional[_Iterable[_Union[Unread, _Mapping]]] = ..., never_read: _Optional[int] = ...) -> None: ...

class Hint(_message.Message):
    __slots__ = ("subject", "aspect", "queries", "urls", "passages", "survey", "lookups", "translation", "translated")
    class Lookup(_message.Message):
        __slots__ = ("query", "url", "part")
        QUERY_FIELD_NUMBER: _ClassVar[int]
        URL_FIELD_NUMBER: _ClassVar[int]
        PART_FIELD_NUMBER: _ClassVar[int]
        query: str
        url: str
        part: int
        def __init__(self, query: _Optional[str] = ..., url: _Optional[str] = ..., part: _Optional[int] = ...) -> None: ...
    class Passage(_message.Message):
        __slots__ = ("page", "text", "start", "length")
        PAGE_FIELD_NUMBER: _ClassVar[int]
        TEXT_FIELD_NUMBER: _ClassVar[int]
        START_FIELD_NUMBER: _ClassVar[int]
        LENGTH_FIELD_NUMBER: _ClassVar[int]
        page: int
        text: int
        start: int
        length: int
        def __init__(self, page: _Optional[int] = ..., text: _Optional[int] = ..., start: _Optional[int] = ..., length: _Optional[int] = ...) -> None: ...
    class Survey(_message.Message):
        __slots__ = ("known", "pages", "fetches", "visits", "known_blob")
        class PagesEntry(_message.Message):
            __slots__ = ("key", "value")
            KEY_FIELD_NUMBER: _ClassVar[int]
            VALUE_FIELD_NUMBER: _ClassVar[int]
            key: int
            value: int
            def __init__(self, key: _Optional[int] = ..., value: _Optional[int] = ...) -> None: ...
        KNOWN_FIELD_NUMBER: _ClassVar[int]
        PAGES_FIELD_NUMBER: _ClassVar[int]
        FETCHES_FIELD_NUMBER: _ClassVar[int]
        VISITS_FIELD_NUMBER: _ClassVar[int]
        KNOWN_BLOB_FIELD_NUMBER: _ClassVar[int]
        known: _containers.RepeatedScalarFieldContainer[int]
        pages: _containers.ScalarMap[int, int]
        fetches: int
        visits: _containers.RepeatedCompositeFieldContainer[Hint.Visit]
        known_blob: str
        def __init__(self, known: _Optional[_Iterable[int]] = ..., pages: _Optional[_Mapping[int, int]] = ..., fetches: _Optional[int] = ..., visits: _Optional[_Iterable[_Union[Hint.Visit, _Mapping]]] = ..., known_blob: _Optional[str] = ...) -> None: ...
    class Visit(_message.Message):
        __slots__ = ("url", "age")
        URL_FIELD_NUMBER: _ClassVar[int]
        AGE_FIELD_NUMBER: _ClassVar[int]
        url: str
        age: int
        def __init__(self, url: _Optional[str] = ..., age: _Optional[int] = ...) -> None: ...
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    ASPECT_FIELD_NUMBER: _ClassVar[int]
    QUERIES_FIELD_NUMBER: _ClassVar[int]
    URLS_FIELD_NUMBER: _ClassVar[int]
    PASSAGES_FIELD_NUMBER: _ClassVar[int]
    SURVEY_FIELD_NUMBER: _ClassVar[int]
    LOOKUPS_FIELD_NUMBER: _ClassVar[int]
    TRANSLATION_FIELD_NUMBER: _ClassVar[int]
    TRANSLATED_FIELD_NUMBER: _ClassVar[int]
    subject: str
    aspect: str
    queries: _containers.RepeatedScalarFieldContainer[str]
    urls: _containers.RepeatedScalarFieldContainer[str]
    passages: _containers.RepeatedCompositeFieldContainer[Hint.Passage]
    survey: Hint.Survey
    lookups: _containers.RepeatedCompositeFieldContainer[Hint.Lookup]
    translation: _containers.RepeatedScalarFieldContainer[str]
    translated: int
    def __init__(self, subject: _Optional[str] = ..., aspect: _Optional[str] = ..., queries: _Optional[_Iterable[str]] = ..., urls: _Optional[_Iterable[str]] = ..., passages: _Optional[_Iterable[_Union[Hint.Passage, _Mapping]]] = ..., survey: _Optional[_Union[Hint.Survey, _Mapping]] = ..., lookups: _Optional[_Iterable[_Union[Hint.Lookup, _Mapping]]] = ..., translation: _Optional[_Iterable[str]] = ..., translated: _Optional[int] = ...) -> None: ...

class Layout(_message.Message):
    __slots__ = ("stretches",)
    class Stretch(_message.Message):
        __slots__ = ("start", "end", "context", "place", "page")
        START_FIELD_NUMBER: _ClassVar[int]
        END_FIELD_NUMBER: _ClassVar[int]
        CONTEXT_FIELD_NUMBER: _ClassVar[int]
        PLACE_FIELD_NUMBER: _ClassVar[int]
        PAGE_FIELD_NUMBER: _ClassVar[int]
        start: int
        end: int
        context: str
        place: Place
        page: int
        def __init__(self, start: _Optional[int] = ..., end: _Optional[int] = ..., context: _Optional[str] = ..., place: _Optional[_Union[Place, _Mapping]] = ..., page: _Optional[int] = ...) -> None: ...
    STRETCHES_FIELD_NUMBER: _ClassVar[int]
    stretches: _containers.RepeatedCompositeFieldContainer[Layout.Stretch]
    def __init__(self, stretches: _Optional[_Iterable[_Union[Layout.Stretch, _Mapping]]] = ...) -> None: ...

class Dossier(_message.Message):
    __slots__ = ("selections", "pages_read", "blocked", "cut_short", "visited", "unread", "unaided", "documents")
    class UnreadEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    class Document(_message.Message):
        __slots__ = ("source", "layout")
        SOURCE_FIELD_NUMBER: _ClassVar[int]
        LAYOUT_FIELD_NUMBER: _ClassVar[int]
        source: Evidence
        layout: str
        def __init__(self, source: _Optional[_Union[Evidence, _Mapping]] = ..., layout: _Optional[str] = ...) -> None: ...
    class Unaided(_message.Message):
        __slots__ = ("reason", "cap")
        REASON_FIELD_NUMBER: _ClassVar[int]
        CAP_FIELD_NUMBER: _ClassVar[int]
        reason: str
        cap: str
        def __init__(self, reason: _Optional[str] = ..., cap: _Optional[str] = ...) -> None: ...
    class Selection(_message.Message):
        __slots__ = ("aspect", "passages", "queries", "likeliest_unread", "picked")
        ASPECT_FIELD_NUMBER: _ClassVar[int]
        PASSAGES_FIELD_NUMBER: _ClassVar[int]
        QUERIES_FIELD_NUMBER: _ClassVar[int]
        LIKELIEST_UNREAD_FIELD_NUMBER: _ClassVar[int]
        PICKED_FIELD_NUMBER: _ClassVar[int]
        aspect: str
        passages: _containers.RepeatedCompositeFieldContainer[Evidence]
        queries: _containers.RepeatedScalarFieldContainer[str]
        likeliest_unread: str
        picked: bool
        def __init__(self, aspect: _Optional[str] = ..., passages: _Optional[_Iterable[_Union[Evidence, _Mapping]]] = ..., queries: _Optional[_Iterable[str]] = ..., likeliest_unread: _Optional[str] = ..., picked: bool = ...) -> None: ...
    SELECTIONS_FIELD_NUMBER: _ClassVar[int]
    PAGES_READ_FIELD_NUMBER: _ClassVar[int]
    BLOCKED_FIELD_NUMBER: _ClassVar[int]
    CUT_SHORT_FIELD_NUMBER: _ClassVar[int]
    VISITED_FIELD_NUMBER: _ClassVar[int]
    UNREAD_FIELD_NUMBER: _ClassVar[int]
    UNAIDED_FIELD_NUMBER: _ClassVar[int]
    DOCUMENTS_FIELD_NUMBER: _ClassVar[int]
    selections: _containers.RepeatedCompositeFieldContainer[Dossier.Selection]
    pages_read: int
    blocked: str
    cut_short: str
    visited: _containers.RepeatedScalarFieldContainer[str]
    unread: _containers.ScalarMap[str, str]
    unaided: Dossier.Unaided
    documents: _containers.RepeatedCompositeFieldContainer[Dossier.Document]
    def __init__(self, selections: _Optional[_Iterable[_Union[Dossier.Selection, _Mapping]]] = ..., pages_read: _Optional[int] = ..., blocked: _Optional[str] = ..., cut_short: _Optional[str] = ..., visited: _Optional[_Iterable[str]] = ..., unread: _Optional[_Mapping[str, str]] = ..., unaided: _Optional[_Union[Dossier.Unaided, _Mapping]] = ..., documents: _Optional[_Iterable[_Union[Dossier.Document, _Mapping]]] = ...) -> None: ...
