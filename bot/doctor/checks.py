"""Running every check of the set-up at once. One that fails hides none of the others.

Each model gets one short call, which its provider charges for. Nothing is posted in Slack, and no socket is opened
that could take an event.
"""

import asyncio
import os
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping
from contextlib import aclosing, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

import aiohttp
from PIL import Image, ImageDraw, ImageFont
from pydantic import SecretStr
from redis.exceptions import RedisError
from rich.console import Console
from rich.text import Text
from slack_sdk.errors import SlackApiError

from bot import clock
from bot.config import Config, ConnectorConfig, ModelConfig, SeatConfig
from bot.core.errors import SetupError
from bot.core.formatting import count, listing, money
from bot.core.http import read_tokens
from bot.documents import ocr
from bot.documents.model import TIME_LIMIT_S, Unreadable
from bot.documents.notices import INSTALL_TESSERACT
from bot.engine.create import NO_SEATS, ChannelRoster
from bot.manifest import OPTIONAL_SCOPES, bot_scopes
from bot.record.archive import GitError, Repository
from bot.seats import Models, Roster, build_roster, uses_google_search
from bot.seats.pricing import CAUTIOUS_PRICES
from bot.settings import Settings, load_settings
from bot.slack.client.api import Installation, SlackError
from bot.slack.client.connection import signed_in, web_client
from bot.slack.client.directory import ChannelRules
from bot.slack.workspace import slack_and_store
from bot.sources.allowance import time_limit
from bot.sources.connectors import confluence, github, google, notion
from bot.sources.connectors.access import Account, checked, token_of
from bot.sources.jobs import ASSUMED_INPUT_BYTES
from bot.sources.notices import Service
from bot.sources.reader import Reader
from bot.startup import borrow_keys, config_for, files_read, redis_passed_over
from bot.store.channel_settings import ChannelSettingsStore
from bot.store.client import connected
from bot.store.diagnosis import diagnose
from bot.store.keys import Keys
from bot.store.server import redis_url_for
from bot.synthesis.prompts import CitingPrompt, synthesis_prompt
from bot.synthesis.verify import check
from bot.table import flow, results
from bot.table.model_call import Answer, Failure, Prompt
from bot.table.models import HostModel, Participant, Person
from bot.table.public_view import PromptView, PublicRoundtable
from bot.table.roundtable import MIN_FAMILIES, Roundtable
from bot.terminal.screen import styled

Grade = Literal["ok", "note", "FAIL"]

SUBJECT_WIDTH = 14

_COLOURS = {"ok": "green", "note": "yellow", "FAIL": "bold red"}


CALL_TIMEOUT_S = 90
GOOGLES_TERMS = (
    "Google's terms are reported to forbid sharing, analysing or archiving an answer that Gemini searched for, "
    "and a roundtable does all three. Read docs/privacy.md before a Gemini seat searches."
)

_PLAIN = Prompt(system="This is a connection test.", user="Reply with the one word OK.")
_SEARCHING = Prompt(
    system="This is a connection test. You must search the web.",
    user="Name one news story from today in a single line, with its link.",
)

_APP_TOKEN = "Make an app-level token (xapp-…) with connections:write, under Basic Information."
_TROUBLES = (SlackApiError, aiohttp.ClientError, TimeoutError, ValueError)

_WITHOUT_TESSERACT = "scans cannot be read, and each picture waits for the asker as unchecked for secrets"

# By kind, a connector's service, the call that tries its token, and what that token is.
_CONNECTORS: dict[str, tuple[Service, Callable[[Account], Awaitable[str | None]], str]] = {
    "github": ("GitHub", github.account_name, "a token that can read contents, issues and pull requests"),
    "confluence": (
        "Confluence",
        confluence.account_name,
        "EMAIL:API_TOKEN for Cloud, or a personal access token for Data Center",
    ),
    "notion": ("Notion", notion.account_name, "an internal integration's secret"),
    "google": ("Google", google.account_name, "a service account's JSON key, or that file's path"),
}

_ANSWERS = {
    "A": Answer(text="Verdict: Release on Friday. The tests pass. Customers are waiting for the fix."),
    "B": Answer(text="Verdict: Wait until Monday. The tests pass. Nobody is on call at the weekend."),
}


@dataclass(frozen=True)
class CheckResult:
    """One line of the doctor's report."""

    grade: Grade
    subject: str
    detail: str  # For a failure, the cause and how to mend it.

    @property
    def line(self) -> Text:
        return Text.assemble(
            styled(f"{self.grade:6}", _COLOURS[self.grade]),
            styled(f"{self.subject:{SUBJECT_WIDTH}} ", "bold"),
            styled(self.detail),
        )


ok = partial(CheckResult, "ok")
note = partial(CheckResult, "note")
failure = partial(CheckResult, "FAIL")


def has_failure(results: Iterable[CheckResult]) -> bool:
    return any(result.grade == "FAIL" for result in results)


async def examine(*, with_slack: bool = True) -> bool:
    """Print the report. True if nothing failed."""
    settings = load_settings()
    checks = [bot_token(settings), events(settings)] if with_slack else []
    checks += [_redis(settings), _tesseract()]
    try:
        config = config_for(settings)
    except SetupError as error:
        results = [failure("Config", line) for line in str(error).splitlines()]
        results.append(note("Seats", "They are checked once the config can be read."))
    else:
        results = [ok("Config", files_read(settings, borrow_keys(settings, config)))]
        if warning := redis_passed_over(settings):
            results.append(note("Config", warning))
        results += _clients(config, os.environ)
        checks += [
            channel_rules(settings, config),
            _archive(config.archive.repo),
            *(connector(each, os.environ) for each in config.sources.connectors),
            seats(config, os.environ),
        ]
    console = Console(soft_wrap=True, highlight=False)
    console.print(*(result.line for result in results), sep="\n")
    for task in [asyncio.create_task(each) for each in checks]:
        for result in await task:
            console.print(result.line)
            results.append(result)
    failures = sum(result.grade == "FAIL" for result in results)
    console.print(f"\n{count(failures, 'problem')} to mend." if failures else "\nAll is well.")
    return not failures


async def seats(config: Config, environ: Mapping[str, str]) -> list[CheckResult]:
    try:
        roster = await build_roster(config, environ)
    except SetupError as error:
        return [failure("Host", str(error))]
    notes = [note("Seats", text) for text in roster.notes]
    if any(seat.route == "api" and uses_google_search(seat) for seat in roster.seats):
        notes.append(note("Gemini search", GOOGLES_TERMS))
    if not roster.seats:
        return [*notes, failure("Seats", NO_SEATS)]
    timeout_s = min(config.limits.seat_timeout_s, CALL_TIMEOUT_S)
    queues: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def in_turn(model: ModelConfig, call: Awaitable[CheckResult]) -> CheckResult:
        async with queues[name] if (name := models.queue_of(model)) else nullcontext():
            return await call

    async with aclosing(Models(environ)) as models:
        calls = [
            in_turn(seat, _call(models, f"@{seat.label}", seat, timeout_s, search=seat.search))
            for seat in roster.seats
            if seat.route == "api"
        ]
        if host := roster.host or next(iter(ChannelRoster(config, roster, None).possible_hosts), None):
            calls.append(in_turn(host, _host(models, host, config.limits.seat_timeout_s)))
        else:
            notes.append(failure("Host", "No model can write a synthesis. Name one under [host]."))
        called = await asyncio.gather(*calls)
    outside = [_outside(seat, roster, environ) for seat in roster.seats if seat.route != "api"]
    if len({seat.family for seat in roster.seats}) < MIN_FAMILIES:
        detail = "There is one family, so only role panels (--roles) can run. Add a second provider's key."
        notes.append(note("Seats", detail))
    return [*called, *outside, *notes]


async def one_model(model: ModelConfig, environ: Mapping[str, str]) -> list[CheckResult]:
    async with aclosing(Models(environ)) as models:
        return [await _call(models, "Key", model, CALL_TIMEOUT_S, search=False)]


async def _call(
    models: Models, subject: str, model: ModelConfig, timeout_s: float, search: bool
) -> CheckResult:
    result = await models.ask(model, _SEARCHING if search else _PLAIN, timeout_s=timeout_s, search=search)
    return _graded(models, subject, model, result, "searched and answered" if search else "answered")


async def _host(models: Models, model: ModelConfig, timeout_s: float) -> CheckResult:
    request = _sample_request()
    result = await models.ask(model, request.prompt, timeout_s=timeout_s)
    writer = HostModel(seat=None, model=model.model, family=model.family)
    if isinstance(result, Failure) or check(request.material, writer, result).synthesis.prose is None:
        return _graded(models, "Host", model, result, "filled in the form of a synthesis")
    advice = (
        "It did not keep to the form of a synthesis, so its quotations may go unchecked. Try another [host]."
    )
    return _graded(models, "Host", model, result, "answered", advice)


def _sample_request() -> CitingPrompt:
    """The Host's real request for a synthesis, on a roundtable of two short answers that is never stored."""
    table = Roundtable(
        id="doctor",
        created_at=clock.now(),
        now=clock.now(),
        asker=Person(id="doctor", name="Doctor"),
        question="Should we release the fix on Friday?",
        participants=[
            Participant(seat=f"Seat{each}", family=f"Family{each}", letter=each) for each in _ANSWERS
        ],
        hosts=[],
    )
    flow.advance(table)
    answers = {turn.text_key: _ANSWERS[table.participant(turn.label).letter] for turn in table.turns}
    for turn in table.turns:
        results.finish_turn(table, turn.id, turn.attempt, answers[turn.text_key])
    view = PromptView(table=PublicRoundtable.of(table), texts=dict(answers), replies=[], source_texts={})
    return synthesis_prompt(view, sources=(), window=None)


def _graded(
    models: Models, subject: str, model: ModelConfig, result: Answer | Failure, did: str, *notes: str
) -> CheckResult:
    if isinstance(result, Failure):
        return failure(subject, f"{model.model}: {result}")
    cost = money(result.cost_usd, is_estimate=result.cost_is_estimate)
    detail = f"{model.model} {did} in {result.seconds:.1f} s, {cost}"
    if remarks := [*notes, *_unknown_facts(models, model)]:
        return note(subject, " ".join([f"{detail}.", *remarks]))
    return ok(subject, detail)


def _unknown_facts(models: Models, model: ModelConfig) -> Iterator[str]:
    if models.input_tokens(model) is None:
        yield (
            f"Nothing is known of this model, so a roundtable with it is kept within {ASSUMED_INPUT_BYTES:,} bytes. "
            "Name a listed model in `base_model`, or set `max_input_tokens` and `sees_pictures`."
        )
    if models.prices(model) is CAUTIOUS_PRICES:
        yield (
            f"It has no list price, so it counts at ${CAUTIOUS_PRICES.input:g} and ${CAUTIOUS_PRICES.output:g}"
            " for a million tokens in and out, until you give it `prices`."
        )


def _outside(seat: SeatConfig, roster: Roster, environ: Mapping[str, str]) -> CheckResult:
    subject = f"@{seat.label}"
    if not seat.token_env:
        return ok(subject, "a paste seat, which needs no key")
    token = environ.get(seat.token_env, "").strip()
    twins = [
        each for each in roster.seats if each.token_env and environ.get(each.token_env, "").strip() == token
    ]
    if not token:
        problem = "is not set"
    elif not (token.isascii() and token.isprintable()):
        problem = "holds a character that HTTP cannot carry"
    elif len(twins) > 1:
        problem = "holds the same token as another guest's"
    else:
        return ok(subject, f"a guest seat, with its token in {seat.token_env}")
    mend = "Put a new token in it, such as the output of `openssl rand -hex 32`, and give that to the guest."
    return failure(subject, f"{seat.token_env} {problem}. {mend}")


async def bot_token(settings: Settings) -> list[CheckResult]:
    try:
        async with signed_in(settings) as (client, installation):
            reply = await client.auth_test()
    except SetupError as error:
        return [failure("Bot token", str(error))]
    except _TROUBLES as error:
        return [failure("Bot token", f"{_cause(error)} Run this again.")]
    if not reply.get("bot_id"):
        mend = "SLACK_BOT_TOKEN is a person's token. Use the app's Bot User OAuth Token (xoxb-…)."
        return [failure("Bot token", mend)]
    if reply.get("expires_in") or (client.token or "").startswith("xoxe."):
        mend = (
            "The app rotates its tokens, so this one ends within 12 hours. Rotation cannot be turned off: "
            "create the app again from manifest.yml."
        )
        return [failure("Bot token", mend)]
    granted = next((value for name, value in reply.headers.items() if name.lower() == "x-oauth-scopes"), "")
    return [
        ok("Bot token", f"signed in to {installation.url} as {installation.bot_name}"),
        _scopes({scope.strip() for scope in granted.split(",")}),
        *([_organisation(installation)] if installation.org_wide else []),
    ]


async def events(settings: Settings) -> list[CheckResult]:
    if settings.slack_app_token:
        return [await _app_token(settings.slack_app_token, settings.slack_api_url)]
    if settings.slack_signing_secret:
        detail = (
            f"over HTTP, on port {settings.port}. Only a request from Slack can prove SLACK_SIGNING_SECRET."
        )
        return [note("Events", detail)]
    mend = "Run `roundtable setup` to set SLACK_APP_TOKEN for Socket Mode, or SLACK_SIGNING_SECRET for HTTP."
    return [failure("Events", f"{mend} {_APP_TOKEN}")]


async def channel_rules(settings: Settings, config: Config) -> list[CheckResult]:
    """Other checks report a token or a Redis that does not work."""
    if not config.channels:
        return []
    try:
        async with slack_and_store(settings) as (api, store):
            rules = ChannelRules(config, ChannelSettingsStore(store.redis, store.keys))
            problems = await rules.find_channels(api)
    except (SetupError, SlackError, RedisError):
        return [note("Channels", "They are checked once Slack and Redis answer.")]
    return [note("Channels", each) for each in problems] or [ok("Channels", "each rule has its channel")]


def _organisation(installation: Installation) -> CheckResult:
    if not installation.workspaces:
        mend = (
            "The app is installed on the organisation, but is in no workspace. Have an admin add it to some."
        )
        return failure("Workspaces", mend)
    return ok("Workspaces", f"installed org-wide, and added to {len(installation.workspaces)}")


def _scopes(granted: set[str]) -> CheckResult:
    if missing := sorted(bot_scopes() - granted - set(OPTIONAL_SCOPES)):
        mend = f"The app lacks {listing(missing)}. Add what is missing under OAuth & Permissions, and reinstall it."
        return failure("Scopes", mend)
    if lacking := [
        f"Without {scope}, {loss}." for scope, loss in OPTIONAL_SCOPES.items() if scope not in granted
    ]:
        mend = "To have these, add the scope under OAuth & Permissions, and reinstall the app."
        return note("Scopes", " ".join([*lacking, mend]))
    return ok("Scopes", f"all {len(bot_scopes())} are granted")


async def _app_token(token: SecretStr, api_url: str) -> CheckResult:
    client = web_client(api_url)
    try:
        await client.apps_connections_open(app_token=token.get_secret_value())
    except (SlackApiError, ValueError) as error:
        return failure("App token", f"{_cause(error)} {_APP_TOKEN} Put it in SLACK_APP_TOKEN.")
    except (aiohttp.ClientError, TimeoutError) as error:
        return failure("App token", f"{_cause(error)} Check the network.")
    return ok("App token", "Slack offers a socket")


def _cause(error: Exception) -> str:
    if isinstance(error, SlackApiError):
        reply = getattr(error.response, "data", None)
        return f"Slack refused it ({reply.get('error') if isinstance(reply, dict) else 'no usable reply'})."
    if isinstance(error, aiohttp.ClientError | TimeoutError):
        return f"Slack cannot be reached ({type(error).__name__})."
    return "It holds a character that no token has."


async def _redis(settings: Settings) -> list[CheckResult]:
    try:
        async with redis_url_for(settings) as url, connected(url) as redis:
            problems = await diagnose(redis, Keys("doctor"))
    except SetupError as error:
        return [failure("Redis", str(error))]
    except RedisError as error:
        return [failure("Redis", f"It stopped answering during the checks ({type(error).__name__}).")]
    results = [CheckResult("FAIL" if each.fatal else "note", "Redis", each.text) for each in problems]
    if has_failure(results):
        return results
    where = "the server in REDIS_URL" if settings.redis_url else f"a private server in {settings.data_dir}"
    return [ok("Redis", where), *results]


async def _archive(folder: Path | None) -> list[CheckResult]:
    if folder is None:
        return []
    try:
        await Repository(folder).check()
    except (GitError, OSError) as trouble:
        mend = (
            "[archive] repo must be a folder that this user can write, in a repository made with `git init`."
        )
        return [failure("Archive", f"{folder}: {trouble}. {mend}")]
    return [ok("Archive", f"{folder} is in a git repository")]


async def _tesseract() -> list[CheckResult]:
    """Have Tesseract read a sample. The bot runs without it, so a missing one is only a note."""
    sample = Image.new("L", (400, 100), "white")
    ImageDraw.Draw(sample).text((20, 20), "Roundtable", "black", ImageFont.load_default(40))
    try:
        await asyncio.to_thread(ocr.recognise, sample)
    except ocr.RecognitionFailed as error:
        if not error.installed:
            return [
                note("Tesseract", f"It is not on PATH, so {_WITHOUT_TESSERACT}. Run {INSTALL_TESSERACT}.")
            ]
        mend = (
            f"Install its data for each language in {ocr.LANGUAGES_VARIABLE} ({ocr.languages()}), "
            "or build the Docker image with that variable as a --build-arg."
        )
        return [failure("Tesseract", f"It failed, so {_WITHOUT_TESSERACT}. {mend} It said: {error}")]
    return [ok("Tesseract", f"recognises text in {ocr.languages()}")]


def _clients(config: Config, environ: Mapping[str, str]) -> list[CheckResult]:
    if not config.clients:
        return []
    try:
        tokens = read_tokens(config.token_variables, environ)
    except SetupError as error:
        return [failure("Clients", str(error))]
    mend = "Put a new token in it, such as the output of `openssl rand -hex 32`, and give that to the client."
    return [
        ok(client.name, f"a client, with its token in {client.token_env}")
        if tokens[client.token_env]
        else failure(client.name, f"{client.token_env} is not set. {mend}")
        for client in config.clients
    ]


async def connector(config: ConnectorConfig, environ: Mapping[str, str]) -> list[CheckResult]:
    service, account_name, wanted = _CONNECTORS[config.kind]
    variable, mend = config.token_env, f"Put in {config.token_env} {wanted}."
    if not (token := token_of(config, environ)):
        is_set = environ.get(variable, "").strip()
        problem = "holds a character that HTTP cannot carry" if is_set else "is not set"
        return [failure(service, f"{variable} {problem}. {mend}")]
    try:
        async with aclosing(Reader()) as reader, time_limit(TIME_LIMIT_S):
            name = await checked(service, account_name(Account(reader, config, token)))
    except Unreadable as error:
        return [failure(service, f"{error.notice} It needs {wanted}, in {variable}.")]
    if name is None:
        return [note(service, "Its token is not tried until api_base names your site.")]
    if service == "Google" and google.load_key(token) is None:
        return [note(service, f"{variable} holds an access token, which lasts an hour. {mend}")]
    return [ok(service, f"signed in as {name}, for {count(len(config.channels), 'channel')}")]
