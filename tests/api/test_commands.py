"""`ask --json`, `export --format json` and `search --json`."""

import json

import pytest

from tests.api.program import SECRET, checked
from tests.support.team import QUESTION


async def test_ask_export_and_search_give_the_same_result(shell, redis_server):
    shell.environ["REDIS_URL"] = redis_server.url
    asked = await shell.run("ask", "--json", f"{QUESTION} Grüße")
    result = checked(json.loads(asked.out))
    assert (asked.status, result["stage"], result["error"]) == (0, "concluded", None)
    assert result["question"] == f"{QUESTION} Grüße" and result["links"]["record"].endswith(".md")
    unlinked = result | {"links": {"thread": None, "record": None}}

    await shell.run("export", "--out", "results", "--format", "json")
    assert [json.loads(path.read_text()) for path in (shell.folder / "results").iterdir()] == [unlinked]
    found = checked(json.loads((await shell.run("search", "billing", "--json")).out), "FoundRoundtables")
    assert (found["total"], found["roundtables"]) == (1, [unlinked])


@pytest.mark.parametrize(
    ("arguments", "status", "stage", "code"),
    [
        ([], 2, "refused", "usage"),
        ([QUESTION, "--out"], 2, "refused", "usage"),
        ([QUESTION, "--file", "absent.md"], 1, "refused", "invalid"),
        ([f"Is {SECRET} safe?"], 1, "refused", "invalid"),
        ([QUESTION, "--file", "deploy.md"], 1, "asking", "needs_person"),
    ],
    ids=["no question", "no value", "no file", "credential", "held source"],
)
async def test_a_failure_is_json_too(shell, arguments, status, stage, code):
    shell.environ["PATH"] = str(shell.folder)
    (shell.folder / "deploy.md").write_text(f"Use {SECRET}")
    asked = await shell.run("ask", "--json", *arguments)
    result = checked(json.loads(asked.out))

    assert (asked.status, result["stage"], result["error"]["code"]) == (status, stage, code)
    assert SECRET not in asked.out and "deploy.md" not in asked.out
