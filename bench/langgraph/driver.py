"""LangGraph's Python version, as ../langgraph.go drives it."""

import asyncio
import json
import platform
import sys
import time
from importlib.metadata import version
from typing import Any, TypedDict

import uvloop
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, Send
from psycopg import AsyncConnection
from psycopg.rows import dict_row


class Task(TypedDict):
    """A task's id, the width of its run, and the id of that run's join."""

    id: int
    width: int
    join: int


class State(TypedDict):
    first: Task


ran: list[tuple[int, float]] = []


async def task(state: Task) -> Any:
    """Each lane's last task leads to the join. They end in one step, so it runs once."""
    ran.append((state["id"], time.perf_counter()))
    after = state["id"] + state["width"]
    return Command(goto=Send("task", {**state, "id": after}) if after < state["join"] else "join")


async def join(state: State) -> None:
    ran.append((state["first"]["join"], time.perf_counter()))


async def fan_out(state: State) -> Any:
    first = state["first"]
    return [Send("task", {**first, "id": first["id"] + n}) for n in range(first["width"])]


async def main(url: str, pool_size: int) -> None:
    builder = StateGraph(State)
    builder.add_node("task", task, destinations=("task", "join"))
    builder.add_node("join", join)
    builder.add_conditional_edges(START, fan_out, ["task"])
    builder.add_edge("join", END)

    # A checkpointer holds a lock around every query, even if it is given a pool.
    # So each connection has one of its own, and the runs are dealt out among them.
    graphs = []
    for _ in range(pool_size):
        connection = await AsyncConnection.connect(url, autocommit=True, prepare_threshold=0, row_factory=dict_row)
        checkpointer = AsyncPostgresSaver(connection)
        await checkpointer.setup()
        graphs.append(builder.compile(checkpointer=checkpointer))

    versions = [
        f"LangGraph {version('langgraph')}",
        f"checkpointer {version('langgraph-checkpoint-postgres')}",
        f"Python {platform.python_version()}",
    ]
    print(json.dumps(versions), flush=True)

    for line in sys.stdin:
        asked = json.loads(line)
        width, depth = asked["width"], asked["depth"]
        ran.clear()
        began = time.perf_counter()
        async with asyncio.TaskGroup() as runs:
            for i in range(asked["runs"]):
                first = asked["first"] + i * (width * depth + 1)
                state: State = {
                    "first": {
                        "id": first,
                        "width": width,
                        "join": first + width * depth,
                    }
                }
                config: Any = {
                    "configurable": {"thread_id": f"r{first}"},
                    "recursion_limit": depth + 10,
                }
                runs.create_task(graphs[i % pool_size].ainvoke(state, config, durability="sync"))
        print(json.dumps({"seconds": time.perf_counter() - began, "ran": ran}), flush=True)


if __name__ == "__main__":
    uvloop.run(main(sys.argv[1], int(sys.argv[2])))
