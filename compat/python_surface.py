"""Prints the Python kit's public surface, one fact a line."""

import contextlib
import dataclasses
import inspect
import io
import re
import sys
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

KIT = "foray_worker"
MADE_BY_THE_KIT = ("Task", "Tool", "Model", "Worker", "Page")


def signature(name: str, function: Callable[..., Any]) -> Iterator[str]:
    yield f"{name} is {'async' if inspect.iscoroutinefunction(function) else 'called'}"
    needed = []
    for place, p in enumerate(inspect.signature(function).parameters.values()):
        if p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD):
            yield f"{name} takes {p.kind.description} arguments"
            continue
        if p.kind != p.POSITIONAL_ONLY:
            yield f"{name} takes {p.name}="
        if p.kind != p.KEYWORD_ONLY:
            yield f"{name} takes {p.name} at {place}"
        if p.default is p.empty:
            needed.append(p.name)
    yield f"{name} needs just {sorted(needed)}"


def members(name: str, cls: type) -> Iterator[str]:
    for base in cls.__mro__[1:-1]:
        if not base.__name__.startswith("_"):
            yield f"{name} is a {base.__name__}"
    if dataclasses.is_dataclass(cls):
        yield from (f"{name}.{f.name}" for f in dataclasses.fields(cls) if not f.name.startswith("_"))
    for owner in cls.__mro__:
        if not owner.__module__.startswith(KIT + "._"):
            continue
        yield from (f"{name}.{a}" for a in re.findall(r"\bself\.([a-z]\w*)", inspect.getsource(owner)))
        for member in vars(owner):
            if member == "__init__" and name in MADE_BY_THE_KIT:
                continue
            if not member.startswith("_") or member in ("__init__", "__call__"):
                yield f"{name}.{member}"
                if inspect.isroutine(value := getattr(cls, member)):
                    yield from signature(f"{name}.{member}", value)


def surface() -> Iterator[str]:
    source = Path(__file__).parents[1] / "python" / "src"
    sys.path.insert(0, str(source))
    kit = import_module(KIT)
    for name in kit.__all__:
        yield name
        value = getattr(kit, name)
        yield from (members(name, value) if inspect.isclass(value) else signature(name, value))
    # What these hold follows from the schemas, which buf compares.
    yield from (f"module v1.{path.stem}" for path in (source / KIT / "v1").glob("*_pb2.py"))
    with (
        contextlib.redirect_stdout(io.StringIO()) as usage,
        contextlib.suppress(SystemExit),
    ):
        import_module(KIT + "._settings").parse(["--help"])
    yield from (f"main {flag}" for flag in re.findall(r"^  (--[\w-]+)", usage.getvalue(), re.MULTILINE))


if __name__ == "__main__":
    print("\n".join(sorted(set(surface()))))
