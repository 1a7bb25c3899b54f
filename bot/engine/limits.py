"""`[limits]`: who may spend the team's money, and how much. They are counted in Redis, and so hold across replicas."""

import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from bot.config import Limits
from bot.core.domain.actions.permissions import OUTSIDER
from bot.core.domain.models import Person
from bot.core.domain.roundtable import Roundtable
from bot.core.domain.state import WORKING, Stage
from bot.core.errors import OverLimit, Refusal
from bot.core.formatting import money
from bot.core.i18n import _, ngettext
from bot.engine.pending_jobs import Job
from bot.seats import Models, Roster
from bot.store.cache import Cache
from bot.store.spending import Spending
from bot.telemetry import REFUSED

HOUR_S = 3600
BUSY_RETRY_S = 30  # When a program is told to try again, if others have reserved the budget.
# What a prompt holds besides the question and the sources that have been read. These are rough sizes.
RULES_BYTES = 2_000
ANSWER_BYTES = 3_000
UNREAD_SOURCE_BYTES = 20_000
RESERVED_FOR_TIMEOUTS = 4  # A reservation lapses after this many seat timeouts, in case nothing releases it.


@dataclass(frozen=True)
class Limiter:
    """Decides whether a request that would call a model may go ahead."""

    limits: Limits
    roster: Roster
    models: Models
    spending: Spending
    cache: Cache

    async def admit(self, payer: Person, table: Roundtable, jobs: Sequence[Job] = ()) -> None:
        """Raise a `Refusal`, or reserve the cost of the new `jobs`. A request that is sent twice counts once."""
        if not payer.may_spend:
            REFUSED.labels("external").inc()
            raise Refusal(_(OUTSIDER))
        reserved: list[Spending] = []
        try:
            for ledger, budget, client in self._budgets(payer, table):
                await self._reserve_budget(ledger, budget, client, table)
                reserved.append(ledger)
            if self.limits.per_user_per_hour:
                await self._count_request(payer, _ticket(table, jobs))
        except OverLimit as refusal:
            REFUSED.labels(refusal.limit).inc()
            for ledger in reserved:
                await ledger.release(table.id)
            raise

    def _budgets(self, payer: Person, table: Roundtable) -> Iterator[tuple[Spending, float, Person | None]]:
        """Each ledger that a request must fit, with its budget, and the client whose own it is."""
        if payer.is_client and table.client and table.client.daily_usd:
            yield self.spending.of_client(payer.id), table.client.daily_usd, payer
        if self.limits.daily_usd:
            yield self.spending, self.limits.daily_usd, None

    async def _reserve_budget(
        self, ledger: Spending, budget: float, client: Person | None, table: Roundtable
    ) -> None:
        verdict = await ledger.reserve(
            table.id,
            self._estimate_usd(table),
            budget_usd=budget,
            for_s=RESERVED_FOR_TIMEOUTS * table.seat_timeout_s,
        )
        if verdict == "reserved":
            return
        if verdict == "busy":
            retry_at = time.time() + BUSY_RETRY_S
            sentence = _(
                "The rest of today's budget of {budget} is reserved for roundtables that are under way. "
                "Try again when they have finished."
            )
        else:
            tomorrow = datetime.now(UTC) + timedelta(days=1)
            retry_at = tomorrow.replace(hour=0, minute=0, second=0, microsecond=0).timestamp()
            sentence = (
                _(
                    "{client} has spent its budget of {budget} for today. Try again in {wait}, at midnight UTC."
                )
                if client
                else _("The team has spent today's budget of {budget}. Try again in {wait}, at midnight UTC.")
            )
        message = sentence.format(
            client=client and client.name, budget=money(budget), wait=_time_until(retry_at)
        )
        raise OverLimit(message, limit="daily_usd", retry_at=retry_at)

    async def _count_request(self, payer: Person, ticket: str) -> None:
        limit = self.limits.per_user_per_hour
        if free_at := await self.cache.take(f"user:{payer.id}", ticket, limit=limit, span_s=HOUR_S):
            sentence = _(
                "You have reached the limit of {limit} roundtables and rounds an hour, "
                "in which a question to the Host counts as a round. Try again in {wait}."
            )
            message = sentence.format(limit=limit, wait=_time_until(free_at))
            raise OverLimit(message, limit="per_user_per_hour", retry_at=free_at)

    def _estimate_usd(self, table: Roundtable) -> float:
        """The list price of the calls that follow without anyone's asking. A seat with no known price counts as free."""
        asked = RULES_BYTES + table.asked_bytes
        sources = sum(each.kept_bytes for each in table.sources) + UNREAD_SOURCE_BYTES * len(
            table.sources_to_read
        )
        answers = ANSWER_BYTES * len(table.answered)
        seats = [each for each in table.participants if each.route == "api" and not each.disabled]
        packet = asked + sources + answers
        inquiries = len(table.inquiries_to_answer) * sum(
            self._call_usd(h.seat, packet) for h in table.hosts[:1]
        )
        if table.inquiries_to_answer and table.stage not in WORKING:
            return inquiries
        turns = sum(self._call_usd(each.seat, packet, each.search) for each in seats)
        synthesis = sum(self._call_usd(h.seat, packet + ANSWER_BYTES * len(seats)) for h in table.hosts[:1])
        # A seat confirms a synthesis without the sources and without a search.
        confirmations = sum(self._call_usd(each.seat, asked + answers) for each in seats)
        if table.stage is Stage.SYNTHESIZING:
            return synthesis + confirmations + inquiries
        return turns + synthesis + (confirmations if table.auto else 0) + inquiries

    def _call_usd(self, seat: str | None, prompt_bytes: int, search: bool = False) -> float:
        model = self.roster.find(seat) if seat else self.roster.host
        return (model and self.models.estimate_usd(model, prompt_bytes, search=search)) or 0


def _ticket(table: Roundtable, jobs: Sequence[Job]) -> str:
    """What counts once toward the hourly limit: a round with its retries and synthesis, or one inquiry."""
    inquiries = (job.key for job in jobs if job.kind == "inquiry")
    return next(inquiries, f"{table.id}:{len(table.rounds) or 1}")


def _time_until(moment: float) -> str:
    hours, minutes = divmod(max(math.ceil((moment - time.time()) / 60), 1), 60)
    parts = [
        ngettext("{count} hour", "{count} hours", hours).format(count=hours) if hours else "",
        ngettext("{count} minute", "{count} minutes", minutes).format(count=minutes) if minutes else "",
    ]
    return " ".join(filter(None, parts))
