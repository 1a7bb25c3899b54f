"""Running every check of the set-up at once. One that fails hides none of the others."""

import asyncio
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont
from redis.exceptions import RedisError
from rich.console import Console

from bot.archive.git import GitError, Repository
from bot.bearer import read_tokens
from bot.config import Config, ConnectorConfig
from bot.core.errors import SetupError
from bot.core.formatting import count
from bot.doctor import slack
from bot.doctor.finding import Finding
from bot.doctor.seats import seats
from bot.documents import ocr
from bot.documents.notices import INSTALL_TESSERACT
from bot.settings import Settings, load_settings
from bot.sources.connectors.access import token_of
from bot.sources.connectors.google import load_key
from bot.startup import borrow_keys, config_for, files_read
from bot.store.client import connected
from bot.store.diagnosis import diagnose
from bot.store.keys import Keys
from bot.store.server import redis_url

_WITHOUT_TESSERACT = "scans cannot be read, and each picture waits for the asker as unchecked for secrets"

_CONNECTOR_TOKENS = {
    "github": "a token that can read the repositories' contents, issues and pull requests",
    "confluence": "EMAIL:API_TOKEN for Cloud, or a personal access token for Data Center",
    "notion": "an internal integration's secret",
    "google": "a service account's JSON key, or that file's path",
}


async def examine() -> bool:
    """Print the report. True if nothing failed."""
    settings = load_settings()
    checks = [slack.bot_token(settings), slack.events(settings), _redis(settings), _tesseract()]
    try:
        config = config_for(settings)
    except SetupError as error:
        findings = [Finding("FAIL", "Config", line) for line in str(error).splitlines()]
        findings.append(Finding("note", "Seats", "They are checked once the config can be read."))
    else:
        findings = [Finding("ok", "Config", files_read(settings, borrow_keys(settings, config)))]
        findings += _connectors(config.sources.connectors, os.environ)
        findings += _clients(config, os.environ)
        checks += [
            slack.channel_rules(settings, config),
            _archive(config.archive.repo),
            seats(config, os.environ),
        ]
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


async def _tesseract() -> list[Finding]:
    """Have Tesseract read a sample. The bot runs without it, so a missing one is only a note."""
    sample = Image.new("L", (400, 100), "white")
    ImageDraw.Draw(sample).text((20, 20), "Roundtable", "black", ImageFont.load_default(40))
    try:
        await asyncio.to_thread(ocr.recognise, sample)
    except ocr.RecognitionFailed as failure:
        if not failure.installed:
            return [
                Finding(
                    "note",
                    "Tesseract",
                    f"It is not on PATH, so {_WITHOUT_TESSERACT}. Run {INSTALL_TESSERACT}.",
                )
            ]
        mend = f"Install its data for each language in {ocr.LANGUAGES_VARIABLE} ({ocr.languages()})."
        return [
            Finding("FAIL", "Tesseract", f"It failed, so {_WITHOUT_TESSERACT}. {mend} It said: {failure}")
        ]
    return [Finding("ok", "Tesseract", f"recognises text in {ocr.languages()}")]


def _clients(config: Config, environ: Mapping[str, str]) -> list[Finding]:
    if not config.clients:
        return []
    try:
        tokens = read_tokens(config.token_variables, environ)
    except SetupError as error:
        return [Finding("FAIL", "Clients", str(error))]
    mend = "Put a new token in it, such as the output of `openssl rand -hex 32`, and give that to the client."
    return [
        Finding("ok", client.name, f"a client, with its token in {client.token_env}")
        if tokens[client.token_env]
        else Finding("FAIL", client.name, f"{client.token_env} is not set. {mend}")
        for client in config.clients
    ]


def _connectors(configured: Sequence[ConnectorConfig], environ: Mapping[str, str]) -> list[Finding]:
    """No service is called, so only a link can prove that a token works."""
    return [_connector(connector, environ) for connector in configured]


def _connector(connector: ConnectorConfig, environ: Mapping[str, str]) -> Finding:
    subject, variable = connector.kind.capitalize().replace("Github", "GitHub"), connector.token_env
    mend = f"Put in it {_CONNECTOR_TOKENS[connector.kind]}."
    if not (token := token_of(connector, environ)):
        is_set = environ.get(variable, "").strip()
        problem = "holds a character that HTTP cannot carry" if is_set else "is not set"
        return Finding("FAIL", subject, f"{variable} {problem}. {mend}")
    detail = f"a connector for {count(len(connector.channels), 'channel')}, with its token in {variable} (not tried)"
    if connector.kind != "google":
        return Finding("ok", subject, detail)
    try:
        key = load_key(token)
    except ValueError:
        return Finding("FAIL", subject, f"{variable} holds no key that can be read. {mend}")
    if key is None:
        return Finding("note", subject, f"{variable} holds an access token, which lasts an hour. {mend}")
    return Finding("ok", subject, f"{detail}. Share documents with {key.client_email}")
