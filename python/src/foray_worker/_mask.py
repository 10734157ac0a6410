"""Hides keys and passwords in what is about to be stored, by the same rules as the Go kit."""

import json
import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote_plus

from google.protobuf.message import Message

from ._wire import to_json, valid

MARK = "[masked]"
_NAME = r"(?:password|passwd|passphrase|secret|api[_-]?key|access[_-]?key|token)"
_NAME_ONLY = re.compile(_NAME + r"\Z", re.IGNORECASE)
# Each pattern's group is masked. Those marked True demand letters and digits, to spare prose and placeholders.
_RULES = [
    (re.compile(pattern, re.ASCII), random)
    for pattern, random in [
        (r"-----BEGIN [A-Z ]*PRIVATE KEY-----\s*([A-Za-z0-9+/=][A-Za-z0-9+/=\s]{40,}[A-Za-z0-9+/=])", False),
        (r"\b((?:sk-|[sr]k_(?:live|test)_|tvly-)[\w-]{16,}|whsec_[\w+/=-]{16,})", True),
        (r"hooks\.slack\.com/(?:services|workflows|triggers)/([\w/]{20,})", True),
        (r"\b((?:AKIA|ASIA)[A-Z0-9]{16}\b|AIza[\w-]{35})", False),
        (r"\b((?:gh[posu]_|github_pat_|glpat-|xox[abprs]-)[\w-]{16,})", False),
        # The bound on a token's header keeps a backtracking engine linear.
        (r"\b(eyJ[\w-]{8,4096}+\.eyJ[\w-]{8,}+\.[\w-]{8,})", False),
        (r"(?i)\bbearer ([\w.~+/=-]{16,})", True),
        (r"://[^\s/:@]*:([^\s/@\[]{4,})@", True),
        (r"(?i)" + _NAME + r"""["']? ?[:=] ?["']?([^\s"'&;,<>()\[\]{}]{7,}[^\s"'&;,.<>()\[\]{}])""", True),
    ]
]


class Mask:
    def __init__(self, secrets: Iterable[str] = ()) -> None:
        # A dummy key such as "none" is also a word. The longest goes first, in case one holds another.
        long = [s.strip() for s in secrets if len(s.strip()) >= 8]
        self._known = sorted(long + [quote_plus(s) for s in long], key=len, reverse=True)

    def known(self, text: str) -> str:
        """Masks the process's own secrets, and nothing on a guess."""
        for secret in self._known:
            text = text.replace(secret, MARK)
        return text

    def text(self, text: str) -> str:
        text = self.known(valid(text))
        for pattern, random in _RULES:
            pieces, done = [], 0
            for m in pattern.finditer(text):
                if not random or (re.search("[0-9]", m[1]) and m[1].upper() != m[1].lower()):
                    pieces += [text[done : m.start(1)], MARK]
                    done = m.end(1)
            text = "".join(pieces) + text[done:]
        return text

    def line(self, text: str) -> str:
        """Makes an error's text short, single and free of secrets."""
        data = " ".join(self.text(text).split()).encode()
        return data[:400].decode(errors="ignore") + ("…" if len(data) > 400 else "")

    def json(self, document: str) -> bytes:
        """Masks every string of a document, and whole those of fields named as secrets."""

        def walk(name: str, value: Any) -> Any:
            if isinstance(value, str):
                return MARK if value and _NAME_ONLY.search(name) else self.text(value)
            if isinstance(value, list):
                return [walk(name, item) for item in value]
            if isinstance(value, dict):
                return {self.text(key): walk(key, item) for key, item in value.items()}
            return value

        root = json.loads(document)
        masked = walk("", root)
        return (document if masked == root else to_json(masked)).encode()

    def message(self, message: Message) -> None:
        """Passes every string of a message, but for those in maps, through `known`."""
        for field, value in message.ListFields():
            if isinstance(value, str):
                setattr(message, field.name, self.known(value))
            elif isinstance(value, Message):
                self.message(value)
            elif field.type == field.TYPE_STRING:
                value[:] = [self.known(item) for item in value]
            elif field.type == field.TYPE_MESSAGE and not hasattr(value, "items"):
                for item in value:
                    self.message(item)
