"""A specialist whose every step is a request to CRM_URL, so that a test can count them."""

import asyncio
import os
from urllib.request import urlopen

import foray_worker as foray


def get(path: str) -> str:
    with urlopen(os.environ["CRM_URL"] + path) as response:
        return str(response.read().decode())


@foray.tool(timeout=600)
async def read(path: str) -> str:
    return await asyncio.to_thread(get, path)


@foray.model("own/judge", most=foray.Tokens(1000, 100), price=(2, 8))
async def judge(record: str) -> tuple[str, foray.Tokens]:
    return await asyncio.to_thread(get, "/judge"), foray.Tokens(100, 10)


@foray.worker("crm", "Reads our CRM.", tools=[read], models=[judge])
async def crm(task: foray.Task) -> foray.Result:
    record = await read("/account")
    answer = await judge(record)
    await read("/notes")
    page = await task.store_page(record, url="tool:read")
    return foray.Result(findings=[foray.finding("", answer, page.cite(answer))])


foray.main(crm)
