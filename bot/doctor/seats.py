"""Each seat and the Host. A model gets one short call, which the provider charges for."""

import asyncio
from collections.abc import Mapping
from contextlib import aclosing

from bot.config import Config, ModelConfig, SeatConfig
from bot.core.domain.model_call import Failure, Prompt
from bot.core.domain.state import MIN_FAMILIES
from bot.core.errors import SetupError
from bot.core.formatting import money
from bot.doctor.finding import Finding
from bot.engine.create import NO_SEATS, ChannelRoster
from bot.seats import Models, Roster, build_roster, uses_google_search
from bot.seats.pricing import CAUTIOUS_PRICES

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


async def seats(config: Config, environ: Mapping[str, str]) -> list[Finding]:
    try:
        roster = await build_roster(config, environ)
    except SetupError as error:
        return [Finding("FAIL", "Host", str(error))]
    notes = [Finding("note", "Seats", note) for note in roster.notes]
    if any(seat.route == "api" and uses_google_search(seat) for seat in roster.seats):
        notes.append(Finding("note", "Gemini search", GOOGLES_TERMS))
    if not roster.seats:
        return [*notes, Finding("FAIL", "Seats", NO_SEATS)]
    timeout_s = min(config.limits.seat_timeout_s, CALL_TIMEOUT_S)
    async with aclosing(Models(environ)) as models:
        calls = [
            _call(models, f"@{seat.label}", seat, timeout_s, search=seat.search)
            for seat in roster.seats
            if seat.route == "api"
        ]
        if host := roster.host or next(iter(ChannelRoster(config, roster, None).possible_hosts), None):
            calls.append(_call(models, "Host", host, timeout_s, search=False))
        else:
            notes.append(Finding("FAIL", "Host", "No model can write a synthesis. Name one under [host]."))
        called = await asyncio.gather(*calls)
    outside = [_outside(seat, roster, environ) for seat in roster.seats if seat.route != "api"]
    if len({seat.family for seat in roster.seats}) < MIN_FAMILIES:
        detail = "There is one family, so only role panels (--roles) can run. Add a second provider's key."
        notes.append(Finding("note", "Seats", detail))
    return [*called, *outside, *notes]


async def _call(models: Models, subject: str, model: ModelConfig, timeout_s: float, search: bool) -> Finding:
    result = await models.ask(model, _SEARCHING if search else _PLAIN, timeout_s=timeout_s, search=search)
    if isinstance(result, Failure):
        return Finding("FAIL", subject, f"{model.model}: {result}")
    did = "searched and answered" if search else "answered"
    cost = money(result.cost_usd, is_estimate=result.cost_is_estimate)
    detail = f"{model.model} {did} in {result.seconds:.1f} s, {cost}"
    if models.prices(model) is CAUTIOUS_PRICES:
        detail += (
            f". It has no list price, so it counts at ${CAUTIOUS_PRICES.input:g} and ${CAUTIOUS_PRICES.output:g}"
            " for a million tokens in and out, until you give it `prices`"
        )
    return Finding("ok", subject, detail)


def _outside(seat: SeatConfig, roster: Roster, environ: Mapping[str, str]) -> Finding:
    subject = f"@{seat.label}"
    if not seat.token_env:
        return Finding("ok", subject, "a paste seat, which needs no key")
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
        return Finding("ok", subject, f"a guest seat, with its token in {seat.token_env}")
    mend = "Put a new token in it, such as the output of `openssl rand -hex 32`, and give that to the guest."
    return Finding("FAIL", subject, f"{seat.token_env} {problem}. {mend}")
