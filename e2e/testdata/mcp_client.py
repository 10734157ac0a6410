"""Relays tool calls, one JSON object a line, through the official MCP client.

Usage: mcp_client.py MODE (URL TOKEN | COMMAND ARG...), where MODE is auto or legacy.
The first line of output lists the tools. The end of input closes the client.
"""

import asyncio
import json
import os
import sys

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client


def connect(mode: str, target: str, *rest: str) -> Client:
    if not target.startswith("http://"):
        return Client(
            StdioServerParameters(command=target, args=list(rest), env=dict(os.environ)),
            mode=mode,
        )
    http = httpx2.AsyncClient(headers={"Authorization": "Bearer " + rest[0]}, timeout=120)
    return Client(streamable_http_client(target, http_client=http), mode=mode)


async def relay() -> None:
    async with connect(*sys.argv[1:]) as client:
        print(
            json.dumps({"tools": sorted(tool.name for tool in (await client.list_tools()).tools)}),
            flush=True,
        )
        while line := await asyncio.to_thread(sys.stdin.readline):
            call = json.loads(line)
            result = await client.call_tool(call["tool"], call["args"])
            text = "".join(part.text for part in result.content if part.type == "text")
            print(
                json.dumps({"error": text} if result.is_error else result.structured_content),
                flush=True,
            )


asyncio.run(relay())
