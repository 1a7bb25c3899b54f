"""`roundtable participant`: fills a guest seat with a model or a one-shot command, until it is told to stop."""

import asyncio
import math
import shutil
import signal
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import aclosing, asynccontextmanager, suppress
from functools import partial
from urllib.parse import urlsplit

from pydantic import ValidationError

from bot.config import ModelConfig
from bot.core.errors import Refusal, SetupError
from bot.mailbox.client import TOKEN_VARIABLE, MailboxClient
from bot.mailbox.command import run_command
from bot.mailbox.convention import MAX_WAIT_S, Mail, address_of
from bot.mailbox.turn import Responder, take_turn, text_only_responder
from bot.seats import Models, always_searches
from bot.settings import is_url
from bot.telemetry import log, report

TURNS_AT_ONCE = 4
MIN_POLL_S = 0.5  # Avoids a busy loop, since a server that is stopping answers each long poll at once.
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
LOOPBACK = ("localhost", "127.0.0.1", "::1")


async def participate(
    *,
    url: str,
    seat: str,
    token: str,
    model: str | None,
    api_base: str | None,
    api_key_env: str | None = None,
    command: Sequence[str] | None,
    timeout_s: float,
    environ: Mapping[str, str],
) -> None:
    """Take this seat's turns until SIGINT or SIGTERM. Raises `SetupError` if the set-up cannot work."""
    token = token.strip()
    _check_arguments(url, token, timeout_s)
    # Keep the token from the command. A `.env` that the server shares holds it under a second name too.
    environ = {
        name: value for name, value in environ.items() if name != TOKEN_VARIABLE and value.strip() != token
    }
    async with (
        _responder(model, api_base, api_key_env, command, timeout_s, environ) as responder,
        aclosing(MailboxClient(url, token)) as client,
    ):
        polling = asyncio.create_task(_poll_for_turns(client, address_of(seat), responder))
        loop = asyncio.get_running_loop()
        for number in STOP_SIGNALS:
            loop.add_signal_handler(number, polling.cancel)
        try:
            await asyncio.wait([polling])
        finally:
            polling.cancel()
            await asyncio.wait([polling])
            for number in STOP_SIGNALS:
                loop.remove_signal_handler(number)
        if not polling.cancelled():
            polling.result()


def _check_arguments(url: str, token: str, timeout_s: float) -> None:
    if not is_url(url, "http", "https") or urlsplit(url).username is not None:
        raise SetupError("--url must be an address such as https://HOST/mcp, with no user name or password.")
    if not token:
        raise SetupError(f"{TOKEN_VARIABLE} is not set. Put this seat's token in it.")
    if not (token.isascii() and token.isprintable()):
        raise SetupError(f"{TOKEN_VARIABLE} holds a character that no token has. Paste the token again.")
    if not 0 < timeout_s < math.inf:
        raise SetupError("The time limit must be a number of seconds above 0.")
    if urlsplit(url).scheme == "http" and urlsplit(url).hostname not in LOOPBACK:
        log.warning("the token and the questions travel unencrypted; use an https:// address")


@asynccontextmanager
async def _responder(
    model: str | None,
    api_base: str | None,
    api_key_env: str | None,
    command: Sequence[str] | None,
    timeout_s: float,
    environ: Mapping[str, str],
) -> AsyncIterator[Responder]:
    if bool(model) == bool(command):
        raise SetupError("Give either --model MODEL, or a command after --.")
    if api_base and not (model and is_url(api_base, "http", "https")):
        raise SetupError("--api-base goes with --model, and must be an http:// or https:// address.")
    if command:
        if not shutil.which(command[0], path=environ.get("PATH")):
            raise SetupError(f"There is no program called {command[0]}. Install it, or give its full path.")
        yield text_only_responder(partial(run_command, command, timeout_s=timeout_s, environ=environ))
        return
    try:
        config = ModelConfig(model=model or "", api_base=api_base or None, api_key_env=api_key_env)
    except ValidationError:
        raise SetupError("--api-key-env takes the name of a variable, never the key itself.") from None
    async with aclosing(Models(environ)) as models:
        if failure := models.check(config):
            raise SetupError(str(failure.detail))
        if always_searches(config):
            raise SetupError(
                f"{model} always searches the web, which the asker must allow. Make it an API seat."
            )
        responder = partial(models.ask, config, timeout_s=timeout_s)
        yield responder if models.sees_pictures(config) else text_only_responder(responder)


async def _poll_for_turns(client: MailboxClient, address: str, responder: Responder) -> None:
    turns: dict[str, asyncio.Task[None]] = {}
    try:
        mail = await _next_turn(client, address, wait_s=0)
        log.info("seated", address=address)
        while True:
            turns = {delivery_id: task for delivery_id, task in turns.items() if not task.done()}
            # After an outage, a turn that is still being worked on here comes again.
            if mail.delivery_id and mail.delivery_id not in turns:
                turns[mail.delivery_id] = asyncio.create_task(_run_turn(client, mail, responder))
            if len(turns) >= TURNS_AT_ONCE:
                await asyncio.wait(turns.values(), return_when=asyncio.FIRST_COMPLETED)
            mail = await _next_turn(client, address, wait_s=MAX_WAIT_S)
    finally:
        for task in turns.values():
            task.cancel()
        await asyncio.gather(*turns.values(), return_exceptions=True)


async def _next_turn(client: MailboxClient, address: str, wait_s: float) -> Mail:
    started = time.monotonic()
    try:
        mail = await client.call("mailbox_recv", Mail, addresses=[address], as_person=address, wait_s=wait_s)
    except Refusal as refusal:
        if not wait_s:  # A refusal of the very first call means that the token is another seat's.
            raise SetupError(f"{refusal} Check --seat.") from None
        log.warning("the mailbox refused", reason=str(refusal))
        mail = Mail(status="no_message")
    if wait_s and not mail.delivery_id:
        await asyncio.sleep(started + MIN_POLL_S - time.monotonic())
    return mail


async def _run_turn(client: MailboxClient, mail: Mail, responder: Responder) -> None:
    try:
        with suppress(SetupError):  # The polling loop gets the same error, and ends the run.
            await take_turn(client, mail, responder)
    except Exception as error:
        report("guest turn", error)
