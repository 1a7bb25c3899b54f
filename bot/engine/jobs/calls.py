"""The one place where a roundtable calls a model. Each call is admitted by the budget first, and counted after."""

import secrets
from dataclasses import dataclass, field
from functools import partial

from bot.config import ModelConfig
from bot.core.domain import pictures
from bot.core.domain.model_call import HOST, Answer, Cause, Charge, Failure, Prompt
from bot.core.domain.roundtable import Roundtable
from bot.core.notices.absences import NoLongerAllowed, NoLongerInRoster
from bot.engine.engine import Engine, Transition, despite_outage
from bot.telemetry import MODEL_CALLS, MODEL_SECONDS, SPENT, log


@dataclass
class Calls:
    """The calls that one job makes for one participant or for the Host, with what they cost."""

    engine: Engine
    table: Roundtable
    purpose: str
    label: str = HOST
    charges: list[Charge] = field(default_factory=list)

    async def ask(self, model: ModelConfig, prompt: Prompt, *, search: bool = False) -> Answer | Failure:
        engine, table, call_id = self.engine, self.table, secrets.token_hex(8)
        size = len(str(prompt).encode(errors="replace")) + len(prompt.images) * pictures.WINDOW_BYTES
        estimate_usd = engine.models.estimate_usd(model, size, search=search)
        admit = partial(engine.limiter.admit_call, table, call_id, estimate_usd)
        if over_budget := await despite_outage(admit):
            return Failure(cause=Cause.OVER_BUDGET, detail=over_budget)

        with MODEL_SECONDS.labels(self.purpose).time():
            result = await engine.models.ask(model, prompt, timeout_s=table.seat_timeout_s, search=search)
        outcome = result.cause.value if isinstance(result, Failure) else "ok"
        MODEL_CALLS.labels(self.purpose, model.model, outcome).inc()
        log.info("model call", roundtable=table.id, job=self.purpose, model=model.model, outcome=outcome)

        if isinstance(result, Failure) and not result.cost_usd:
            await despite_outage(partial(engine.limiter.release, table, call_id))
            return result
        charge = Charge(
            id=call_id, label=self.label, usd=result.cost_usd, is_estimate=result.cost_is_estimate
        )
        self.charges.append(charge)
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
    if table.channel and not engine.config.channel(table.channel.id, *table.channel.names).allows(
        seat or "Host"
    ):
        return Failure(cause=Cause.UNREACHABLE, detail=NoLongerAllowed())
    return model
