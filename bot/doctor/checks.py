"""Running every check at once. One that fails hides none of the others."""

import asyncio
import os
from pathlib import Path

from redis.exceptions import RedisError
from rich.console import Console

from bot.archive.git import GitError, Repository
from bot.core.errors import SetupError
from bot.core.formatting import count
from bot.doctor import slack
from bot.doctor.clients import clients
from bot.doctor.connectors import connectors
from bot.doctor.finding import Finding
from bot.doctor.seats import seats
from bot.doctor.tesseract import tesseract
from bot.settings import Settings, load_settings
from bot.startup import borrow_keys, config_for, files_read
from bot.store.client import connected
from bot.store.diagnosis import diagnose
from bot.store.keys import Keys
from bot.store.server import redis_url


async def examine() -> bool:
    """Print the report. True if nothing failed."""
    settings = load_settings()
    checks = [slack.bot_token(settings), slack.events(settings), _redis(settings), tesseract()]
    try:
        config = config_for(settings)
    except SetupError as error:
        findings = [Finding("FAIL", "Config", line) for line in str(error).splitlines()]
        findings.append(Finding("note", "Seats", "They are checked once the config can be read."))
    else:
        findings = [Finding("ok", "Config", files_read(settings, borrow_keys(settings, config)))]
        findings += connectors(config.sources.connectors, os.environ)
        findings += clients(config, os.environ)
        checks += [_archive(config.archive.repo), seats(config, os.environ)]
    console = Console(soft_wrap=True, highlight=False)
    console.print(*(finding.line for finding in findings), sep="\n")
    for check in [asyncio.create_task(each) for each in checks]:
        for finding in await check:
            console.print(finding.line)
            findings.append(finding)
    failures = sum(finding.verdict == "FAIL" for finding in findings)
    console.print(f"\n{count(failures, 'problem')} to mend." if failures else "\nAll is well.")
    return not failures


async def _redis(settings: Settings) -> list[Finding]:
    configured = settings.redis_url.get_secret_value() if settings.redis_url else None
    try:
        async with (
            redis_url(configured, settings.data_dir, allow_memory=False) as url,
            connected(url) as redis,
        ):
            problems = await diagnose(redis, Keys("doctor"))
    except SetupError as error:
        return [Finding("FAIL", "Redis", str(error))]
    except RedisError as error:
        return [Finding("FAIL", "Redis", f"It stopped answering during the checks ({type(error).__name__}).")]
    findings = [Finding("FAIL" if each.fatal else "note", "Redis", each.text) for each in problems]
    if any(each.fatal for each in problems):
        return findings
    where = "the server in REDIS_URL" if configured else f"a private server in {settings.data_dir}"
    return [Finding("ok", "Redis", where), *findings]


async def _archive(folder: Path | None) -> list[Finding]:
    if folder is None:
        return []
    try:
        await Repository(folder).check()
    except (GitError, OSError) as trouble:
        mend = (
            "[archive] repo must be a folder that this user can write, in a repository made with `git init`."
        )
        return [Finding("FAIL", "Archive", f"{folder}: {trouble}. {mend}")]
    return [Finding("ok", "Archive", f"{folder} is in a git repository")]
