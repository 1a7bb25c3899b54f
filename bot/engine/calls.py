"""The one place where a roundtable calls a model, with a prompt that fits its window.

Each call is admitted by the budget first, and counted after.
"""

import asyncio
import secrets
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Protocol, TypeVar

from redis.exceptions import RedisError

from bot.config import ModelConfig
from bot.engine.engine import Engine, Transition, despite_outage
from bot.engine.long_texts import off_the_loop
from bot.sources.rules import BYTES_PER_PICTURE
from bot.table.job import Job
from bot.table.model_call import HOST, Answer, Cause, Charge, Failure, Prompt
from bot.table.notices import NoLongerAllowed, NoLongerInRoster
from bot.table.public_view import PublicView
from bot.table.roundtable import Roundtable
from bot.telemetry import MODEL_CALLS, MODEL_SECONDS, SPENT, log

MAX_TRIES = 5
WANTED_CHECK_S = 1  # How often a call that keeps others waiting checks that it is still wanted.
USUAL_WINDOW_BYTES = 250_000  # About 100,000 tokens, which a model that refused far more may well take.

# What this run of a job has paid so far. If it fails before it stores a result, the worker stores these.
charges_of_this_run: ContextVar[list[Charge]] = ContextVar("charges_of_this_run")

R = TypeVar("R", bound="HasPrompt")


class HasPrompt(Protocol):
    @property
    def prompt(self) -> Prompt: ...


@dataclass
class Calls:
    """The calls that one job makes for one participant or for the Host, with what they cost."""

    engine: Engine
    table: Roundtable
    job: Job
    label: str = HOST
    charges: list[Charge] = field(default_factory=list)

    async def ask_fitted(
        self,
        view: PublicView,
        model: ModelConfig,
        build: Callable[[int | None], R],
        *,
        images: tuple[str, ...] = (),
        search: bool = False,
    ) -> tuple[R, Answer | Failure]:
        """Ask with the prompt that `build` makes for the model's window, and if that is too long, for half of it.

        So a prompt comes to fit even if nobody knows the window, which is in bytes.
        """
        window = self.engine.models.input_bytes(model)
        request = await off_the_loop(view, build, window and window - len(images) * BYTES_PER_PICTURE)
        result = await self.ask(model, replace(request.prompt, images=images), search=search)
        for _ in range(MAX_TRIES - 1):
            if not (isinstance(result, Failure) and result.cause is Cause.TOO_LONG):
                break
            size = request.prompt.text_bytes
            smaller = await off_the_loop(view, build, min(size // 2, USUAL_WINDOW_BYTES))
            if smaller.prompt.text_bytes >= size:
                break
            request = smaller
            result = await self.ask(model, replace(request.prompt, images=images), search=search)
        return request, result

    async def ask(self, model: ModelConfig, prompt: Prompt, *, search: bool = False) -> Answer | Failure:
        """A call in a queue gets its time and its budget when its turn comes, and gives way once it is not wanted."""
        if (queue := self.engine.models.queue_of(model)) is None:
            return await self._call(model, prompt, search)
        async with self.engine.cache.queues.turn(queue, places=self.engine.config.limits.ollama_calls):
            call = None
            try:
                while await self.is_wanted():
                    call = call or asyncio.create_task(self._call(model, prompt, search))
                    await asyncio.wait([call], timeout=WANTED_CHECK_S)
                    if call.done():
                        return call.result()
            finally:
                if call and call.cancel():
                    await asyncio.wait([call])
        return Failure(cause=Cause.SKIPPED)

    async def is_wanted(self) -> bool:
        """Whether anyone still waits for this job. Nobody reads a synthesis that a round or Stop has overtaken."""
        job = self.job
        with suppress(RedisError):
            latest = await self.engine.get(self.table.id)
            if job.kind == "synthesis" and (latest.stopped or len(latest.rounds) > len(self.table.rounds)):
                return False
            is_disabled = self.label != HOST and latest.participant(self.label).disabled
            return job in self.engine.pending_jobs(latest) and not is_disabled
        return True

    async def _call(self, model: ModelConfig, prompt: Prompt, search: bool) -> Answer | Failure:
        engine, table, call_id = self.engine, self.table, secrets.token_hex(8)
        size = prompt.text_bytes + len(prompt.images) * BYTES_PER_PICTURE
        estimate_usd = engine.models.estimate_usd(model, size, search=search, is_simple=prompt.is_simple)
        admit = partial(engine.limiter.admit_call, table, call_id, estimate_usd)
        if over_budget := await despite_outage(admit):
            return Failure(cause=Cause.OVER_BUDGET, detail=over_budget)

        with MODEL_SECONDS.labels(self.job.kind).time():
            result = await engine.models.ask(model, prompt, timeout_s=table.seat_timeout_s, search=search)
        outcome = result.cause.value if isinstance(result, Failure) else "ok"
        MODEL_CALLS.labels(self.job.kind, model.model, outcome).inc()
        log.info("model call", roundtable=table.id, job=self.job.kind, model=model.model, outcome=outcome)

        if isinstance(result, Failure) and not result.cost_usd:
            await despite_outage(partial(engine.limiter.release, table, call_id))
            return result
        charge = Charge(
            id=call_id, label=self.label, usd=result.cost_usd, is_estimate=result.cost_is_estimate
        )
        self.charges.append(charge)
        charges_of_this_run.get().append(charge)
        SPENT.inc(charge.usd or 0)
        await despite_outage(partial(engine.limiter.count, table, charge))
        return result

    async def finish(self, transition: Transition) -> None:
        """Store the job's result together with its charges. A result that comes too late was paid for too."""

        def charged(latest: Roundtable) -> None:
            latest.charge(self.charges)
            transition(latest)

        await self.engine.change_with_retry(self.table.id, charged)


def model_of(engine: Engine, table: Roundtable, seat: str | None) -> ModelConfig | Failure:
    """How to reach a seat, or with None the [host], if today's config still allows it in this channel."""
    model = engine.roster.host if seat is None else engine.roster.find(seat)
    if model is None:
        return Failure(cause=Cause.UNREACHABLE, detail=NoLongerInRoster())
    channel = table.channel
    if channel and not engine.config.channel(channel.id, *channel.names).allows(seat or HOST):
        return Failure(cause=Cause.UNREACHABLE, detail=NoLongerAllowed())
    return model
