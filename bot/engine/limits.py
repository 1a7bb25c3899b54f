"""`[limits]`: who may spend the team's money, and how much. They are counted in Redis, and so hold across replicas."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta

from bot import clock
from bot.config import Limits
from bot.core.errors import OverLimit, Refusal
from bot.core.i18n import _, ngettext
from bot.seats import Models, Roster
from bot.sources.rules import BYTES_PER_PICTURE
from bot.store.cache import Cache
from bot.store.spending import Spending
from bot.table.action import OUTSIDER
from bot.table.job import Job
from bot.table.jobs import JOB_KINDS, own_requests
from bot.table.model_call import HOST, Charge
from bot.table.models import Person, Status
from bot.table.notices import OverBudget
from bot.table.roundtable import WORKING, Roundtable, Stage
from bot.telemetry import REFUSED

HOUR_S = 3600
BUSY_RETRY_S = 30  # When a program is told to try again, if others have reserved the budget.
# What a prompt holds besides the question and the sources that have been read. These are rough sizes.
RULES_BYTES = 2_000
ANSWER_BYTES = 3_000
UNREAD_SOURCE_BYTES = 20_000
# A roundtable's reservation lapses after this many seat timeouts, in case nothing releases it.
RESERVED_FOR_TIMEOUTS = 4


@dataclass(frozen=True)
class Limiter:
    """Decides whether a request, and then each of its model calls, may go ahead.

    A request reserves the estimated cost of all its calls, so that no roundtable starts which could not end.
    Each call then moves its own share out of that, and is refused if dearer calls have used the budget up.
    """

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
        if over_budget := await self.reserve(table, for_client=payer.is_client):
            raise _refusal(over_budget)
        if self.limits.per_user_per_hour:
            try:
                await self._count_request(payer, _ticket(table, jobs))
            except OverLimit:
                REFUSED.labels("per_user_per_hour").inc()
                await self.release(table, table.id)
                raise

    async def reserve(self, table: Roundtable, *, for_client: bool) -> OverBudget | None:
        """Reserve the cost of the calls that the roundtable is about to make, or say why there is no room."""
        return await self._reserve(table, table.id, self._estimate_usd(table), for_client)

    async def admit_call(
        self, table: Roundtable, call_id: str, estimate_usd: float | None
    ) -> OverBudget | None:
        """Reserve the cost of one call until it is counted or released, or say why there is no room."""
        if estimate_usd == 0:
            return None
        return await self._reserve(table, call_id, estimate_usd or 0, table.runs_for_client)

    async def count(self, table: Roundtable, charge: Charge) -> None:
        channel_id = table.channel.id if table.channel else ""
        seat = HOST if charge.label == HOST else table.participant(charge.label).seat
        for ledger in self._ledgers(table):
            await ledger.count(charge, channel_id=channel_id, seat=seat)

    async def release(self, table: Roundtable, holder_id: str) -> None:
        for ledger in self._ledgers(table):
            await ledger.release(holder_id)

    def _ledgers(self, table: Roundtable) -> list[Spending]:
        return [self.spending, self.spending.of_client(table.asker.id)] if table.client else [self.spending]

    async def _reserve(
        self, table: Roundtable, holder_id: str, estimate_usd: float, for_client: bool
    ) -> OverBudget | None:
        for_s = table.seat_timeout_s * (RESERVED_FOR_TIMEOUTS if holder_id == table.id else 1)
        for ledger, budget_usd, client in self._budgets(table, for_client):
            fits, spent_usd = await ledger.reserve(
                holder_id, table.id, estimate_usd, budget_usd=budget_usd, for_s=for_s
            )
            if not fits:
                REFUSED.labels("daily_usd").inc()
                if client is None and for_client:  # The client's own budget had room, and gets it back.
                    await self.spending.of_client(table.asker.id).release(holder_id)
                return OverBudget(
                    needed_usd=estimate_usd, spent_usd=spent_usd, budget_usd=budget_usd, client=client
                )
        return None

    def _budgets(self, table: Roundtable, for_client: bool) -> Iterator[tuple[Spending, float, str | None]]:
        """Each ledger that must have room, with its budget, and the name of the client whose own it is."""
        if for_client and table.client and table.client.daily_usd:
            yield self.spending.of_client(table.asker.id), table.client.daily_usd, table.asker.name
        if self.limits.daily_usd:
            yield self.spending, self.limits.daily_usd, None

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
        """The list price of the calls that follow without anyone's asking. A server of one's own counts as free."""
        asked = RULES_BYTES + table.asked_bytes
        sources = sum(each.kept_bytes + BYTES_PER_PICTURE * each.pictures for each in table.staying_sources)
        sources += UNREAD_SOURCE_BYTES * len(table.sources_to_read)
        packet = asked + sources + ANSWER_BYTES * len(table.answered)
        requests = len(own_requests(table)) * sum(self._call_usd(h.seat, packet) for h in table.hosts[:1])
        if own_requests(table) and table.stage not in WORKING:
            return requests
        seats = [each for each in table.participants if each.route == "api" and not each.disabled]
        pending = [turn.label for turn in table.turns_with(Status.PENDING)]
        all_to_come = not table.rounds or table.has_round_in_waiting
        to_call = [each for each in seats if all_to_come or each.label in pending]
        turns = sum(self._call_usd(each.seat, packet, search=each.search) for each in to_call)
        synthesis = sum(self._call_usd(h.seat, packet + ANSWER_BYTES * len(seats)) for h in table.hosts[:1])
        # A seat confirms a synthesis from its own words alone, and without a search.
        confirmations = sum(self._call_usd(each.seat, asked + ANSWER_BYTES, is_simple=True) for each in seats)
        if table.stage is Stage.SYNTHESIZING:
            return synthesis + confirmations + requests
        return turns + synthesis + (confirmations if table.auto else 0) + requests

    def _call_usd(self, seat: str | None, prompt_bytes: int, **terms: bool) -> float:
        model = self.roster.find(seat) if seat else self.roster.host
        return (model and self.models.estimate_usd(model, prompt_bytes, **terms)) or 0


def _refusal(over_budget: OverBudget) -> OverLimit:
    if over_budget.never_fits:
        return OverLimit(str(over_budget), limit="daily_usd", retry_at=None)
    if over_budget.is_only_reserved:
        return OverLimit(str(over_budget), limit="daily_usd", retry_at=clock.timestamp() + BUSY_RETRY_S)
    tomorrow = clock.now() + timedelta(days=1)
    retry_at = tomorrow.replace(hour=0, minute=0, second=0, microsecond=0).timestamp()
    sentences = _("{reason} The budget starts again in {wait}, at midnight UTC.")
    message = sentences.format(reason=over_budget, wait=_time_until(retry_at))
    return OverLimit(message, limit="daily_usd", retry_at=retry_at)


def _ticket(table: Roundtable, jobs: Sequence[Job]) -> str:
    """What counts once toward the hourly limit: a round with its retries and synthesis, or a request of its own."""
    requests = (job._replace(attempt=0).key for job in jobs if JOB_KINDS[job.kind].is_own_request)
    round_number = len(table.rounds) + 1 if table.has_round_in_waiting else len(table.rounds) or 1
    return next(requests, f"{table.id}:{round_number}")


def _time_until(moment: float) -> str:
    hours, minutes = divmod(max(math.ceil((moment - clock.timestamp()) / 60), 1), 60)
    parts = [
        ngettext("{count} hour", "{count} hours", hours).format(count=hours) if hours else "",
        ngettext("{count} minute", "{count} minutes", minutes).format(count=minutes) if minutes else "",
    ]
    return " ".join(filter(None, parts))
