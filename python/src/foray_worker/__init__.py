"""The kit for foray specialists in Python.

A worker's function may be started again at any moment, in any process: after a
crash, on a retry, after a person's answer. It then gets the recorded answer to
every step that it repeats. So it must reach the outside only through steps, and
choose them from its brief and earlier answers alone.
"""

from ._errors import Permanent, StepError, Stop, Tokens
from ._main import main, serve
from ._model import Model, model
from ._task import Page, Result, Task, current_task, finding, not_found
from ._tool import Tool, action_id, ask_person, tool
from ._worker import Appetite, Worker, worker
from .v1.study_pb2 import Brakes

__all__ = [
    "Appetite",
    "Brakes",
    "Model",
    "Page",
    "Permanent",
    "Result",
    "StepError",
    "Stop",
    "Task",
    "Tokens",
    "Tool",
    "Worker",
    "action_id",
    "ask_person",
    "current_task",
    "finding",
    "main",
    "model",
    "not_found",
    "serve",
    "tool",
    "worker",
]
