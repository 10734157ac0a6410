"""A specialist that says whether each subject is a customer. See docs/extender/python.md."""

import foray_worker as foray

ACCOUNTS = {
    "Acme": "Acme has been a customer since 2019.\nAccount owner: the Lisbon office.",
    "Birch": "Birch is a former customer, and left in March 2025.\nAccount owner: nobody.",
}


@foray.tool()
async def account(company: str) -> str:
    """Stands for a call to your own system."""
    return ACCOUNTS.get(company, "")


@foray.worker("crm", "Says whether a company is our customer, from our CRM.", tools=[account])
async def crm(task: foray.Task) -> foray.Result:
    question = task.brief.aspects[0].question
    record = await account(task.brief.subject.name)
    if not record:
        return foray.Result(findings=[foray.not_found(question)])
    page = await task.store_page(record, url="tool:account", title="CRM")
    standing = page.text.splitlines()[0]
    return foray.Result(findings=[foray.finding(question, standing, page.cite(standing))])


if __name__ == "__main__":
    foray.main(crm)
