"""The shell examples in the manual's page, run as they are written."""

import asyncio
import os
import re

import pytest
import yaml

from tests.api.program import DOCS, TOKEN

PAGE = (DOCS / "api.md").read_text()


async def bash(script, team, folder, status=0, **more):
    environ = {
        "PATH": os.environ["PATH"],
        "HOME": str(folder),
        "ROUNDTABLE_URL": team.service.address,
        "PIPELINE_TOKEN": TOKEN,
        **more,
    }
    process = await asyncio.create_subprocess_exec(
        *("bash", "-eo", "pipefail", "-c", script.replace("C0123456", team.channel.id)),
        cwd=folder,
        env=environ,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
    )
    printed = (await process.communicate())[0].decode()
    assert process.returncode == status, printed
    return printed


async def test_the_curl_example(team, program, tmp_path):
    await program.serve()
    [script] = [each for each in re.findall(r"^```sh\n(.*?)^```", PAGE, re.M | re.S) if "curl" in each]

    assert "Pilot first, then decide." in await bash(script, team, tmp_path)


@pytest.mark.parametrize(("choice", "status"), [("approve", 0), ("block", 1)])
async def test_the_ci_job_puts_each_changed_adr_to_the_table_once(team, program, tmp_path, choice, status):
    for model, chosen in {"claude-seat": "approve", "gpt-seat": choice, "gemini-seat": "approve"}.items():
        team.providers.script(model, f"Verdict: So be it.\nChoice: {chosen}")
    await program.serve()
    history = """
        git init -q . && git config user.email ci@example.com && git config user.name CI
        mkdir -p docs/decisions && echo 'Keep Mongo.' > docs/decisions/0001-old.md
        git add . && git commit -qm base && git tag base
        echo 'Use "Postgres" for $billing.' > 'docs/decisions/0002 new.md' && git add . && git commit -qm adr
    """
    repository, summary = tmp_path / "repository", tmp_path / "summary.md"
    repository.mkdir()
    await bash(history, team, repository)
    workflow = yaml.safe_load(re.search(r"^```yaml\n(.*?)^```", PAGE, re.M | re.S)[1])
    script = workflow["jobs"]["roundtable"]["steps"][-1]["run"]

    for _ in range(2):
        await bash(script, team, repository, status, BASE="base", GITHUB_STEP_SUMMARY=str(summary))

    assert len(team.seat_requests) == 3 and 'Use "Postgres" for $billing.' in team.seat_requests[0].user
    assert summary.read_text().count("Pilot first, then decide.") == 2
