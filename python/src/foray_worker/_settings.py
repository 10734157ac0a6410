"""A process's settings: flags, then FORAY_ variables."""

import argparse
import os
import re
import ssl
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit


@dataclass
class Settings:
    nats: str = field(default="", repr=False)
    data_dir: str = ""
    pool: str = "default"
    slots: int = 16
    drain: float = 20
    ack_wait: float = 0
    nats_user: str = ""
    nats_creds: str = ""
    nats_ca: str = ""
    nats_cert: str = ""
    nats_key: str = ""
    nats_inbox: str = ""
    nats_replicas: int = 0
    log_level: str = "info"
    password: str = field(default="", repr=False)

    def urls(self) -> list[str]:
        return [url if "://" in url else "nats://" + url for url in map(str.strip, self.nats.split(","))]

    def secrets(self) -> list[str]:
        parts = map(urlsplit, self.urls())
        return [self.password, *(unquote(url.password or url.username or "") for url in parts)]

    def options(self) -> dict[str, Any]:
        """The client's options. Files are read again at each connection, so renewed ones are picked up."""
        options: dict[str, Any] = {
            "inbox_prefix": self.nats_inbox or (f"_INBOX_{self.nats_user}" if self.nats_user else "_INBOX")
        }
        if not re.fullmatch(r"[^\s.*>]+(\.[^\s.*>]+)*", options["inbox_prefix"]):
            raise ValueError("the NATS inbox prefix is not a plain subject (set one such as _INBOX_crm)")
        if self.nats_user:
            options.update(user=self.nats_user, password=self.password)
        if self.nats_creds:
            options.update(_credentials(self.nats_creds))
        if self.nats_ca or self.nats_cert:
            try:
                options["tls"] = ssl.create_default_context(cafile=self.nats_ca or None)
                if self.nats_cert:
                    options["tls"].load_cert_chain(self.nats_cert, self.nats_key)
            except OSError as e:
                raise ValueError(f"read --nats-ca, --nats-cert and --nats-key: {e} (give PEM files)") from None
        return options

    def check(self) -> None:
        """Checks all that can be checked without a server."""
        if not re.fullmatch("[A-Za-z0-9][A-Za-z0-9-]{0,39}", self.pool) or self.pool.startswith("run-"):
            raise ValueError(f"--pool {self.pool!r}: use up to 40 letters, digits and dashes, not starting with run-")
        if not 0 < self.slots <= 100_000:
            raise ValueError("--slots must be from 1 to 100000")
        if self.drain <= 0 or self.ack_wait < 1:
            raise ValueError("--drain must be above zero, and --ack-wait at least 1s")
        if self.log_level not in ("debug", "info", "warn", "error"):
            raise ValueError("--log-level must be debug, info, warn or error")
        if not self.nats:
            return
        if not all(map(_readable, self.urls())):
            raise ValueError("cannot read the NATS URL (write it as nats://HOST:PORT, and percent-encode a password)")
        if not 0 <= self.nats_replicas <= 5:
            raise ValueError(f"NATS cannot keep {self.nats_replicas} replicas (ask for 1 to 5)")
        if self.password and not self.nats_user:
            raise ValueError("a NATS password needs a user")
        if bool(self.nats_cert) != bool(self.nats_key):
            raise ValueError("a client certificate for NATS and its key go together (give both files)")
        self.options()


def _readable(url: str) -> bool:
    try:
        u = urlsplit(url)
        plain = "@" not in u.path + u.query + u.fragment
        return bool(u.hostname) and u.port != 0 and u.scheme in ("nats", "tls") and plain
    except ValueError:  # its text would show the password
        return False


def _credentials(path: str) -> dict[str, Any]:
    if find_spec("nkeys") is None:
        raise ValueError("--nats-creds needs the kit's creds extra (pip install './python[creds]')")
    try:
        text = Path(path).read_text(errors="replace")
    except OSError as e:
        raise ValueError(f"read the NATS credentials: {e}") from None
    seed, jwt = re.search(r"\bSU[A-Z2-7]{56}\b", text), re.search(r"USER JWT-+\s+(\S+)", text)
    if seed is None:
        raise ValueError(f"the NATS credentials in {path} hold no seed (give a .creds file or a user's nkey seed)")
    return {"nkeys_seed_str": seed[0]} | ({"user_jwt_cb": jwt[1].encode} if jwt else {})


def duration(text: str) -> float:
    """Reads a duration as foray's own flags do, such as 1m30s, into seconds."""
    part, units = r"(\d+(?:\.\d+)?)(ms|s|m|h)", {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
    if not re.fullmatch(f"(?:{part})+|0", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a duration such as 20s")
    return sum(float(n) * units[unit] for n, unit in re.findall(part, text))


def _default_data_dir() -> str:
    usual = {"darwin": "~/Library/Application Support", "win32": os.environ.get("APPDATA", "~")}
    base = os.environ.get("XDG_DATA_HOME") or os.path.expanduser(usual.get(sys.platform, "~/.local/share"))
    return os.path.join(base, "foray")


def parse(args: Sequence[str] | None, description: str = "") -> Settings:
    """Raises ValueError for a setting that is wrong in itself."""
    parser = argparse.ArgumentParser(
        description=description,
        epilog="Each flag is also a variable: --nats-user is FORAY_NATS_USER.",
        allow_abbrev=False,
    )

    def flag(name: str, what: str, about: str, default: str = "", read: Any = str) -> None:
        given = os.environ.get("FORAY_" + name.upper().replace("-", "_"))
        about += f" (default {default})" if default not in ("", "0") else ""
        parser.add_argument(
            "--" + name, metavar=what, help=about.replace("%", "%%"), default=given or default, type=read
        )

    flag("nats", "URL", "the NATS server, or several with commas")
    flag("data-dir", "FOLDER", "without --nats: the data folder of a running foray serve", _default_data_dir())
    flag("pool", "NAME", "the processes that share queues and settings", "default")
    flag("slots", "N", "tasks of each kind that run at once", "16", int)
    flag("drain", "TIME", "how long calls in flight may take to finish after SIGTERM", "20s", duration)
    flag(
        "ack-wait", "TIME", "how long a silent worker keeps a task (default 30s, or 10s without --nats)", "0", duration
    )
    flag("nats-user", "NAME", "NATS user; its password is FORAY_NATS_PASSWORD")
    flag("nats-creds", "FILE", "NATS credentials or nkey seed")
    flag("nats-ca", "FILE", "PEM file of the authority that signed NATS's certificate")
    flag("nats-cert", "FILE", "PEM file of a client certificate for NATS")
    flag("nats-key", "FILE", "PEM file of that certificate's key")
    flag("nats-inbox", "PREFIX", "prefix of NATS reply subjects (default _INBOX, or _INBOX_USER)")
    flag("nats-replicas", "N", "copies of each new stream (default 3 in a cluster)", "0", int)
    flag("log-level", "LEVEL", "debug, info, warn or error", "info")
    s = Settings(**vars(parser.parse_args(args)), password=os.environ.get("FORAY_NATS_PASSWORD", ""))
    s.ack_wait = s.ack_wait or (30 if s.nats else 10)
    s.check()
    return s
