"""Calling the Host: which models may act as one, which sources each may read, and who takes over."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from redis.exceptions import RedisError

from bot.config import ModelConfig
from bot.core.notice import Notice
from bot.engine.calls import Calls, model_of
from bot.seats.catalog import split_name
from bot.sources.models import Source
from bot.synthesis.prompts import CitingPrompt
from bot.synthesis.rules import hosts_in_order
from bot.table.job import Job
from bot.table.model_call import Answer, Cause, Cost, Failure
from bot.table.models import HostModel
from bot.table.notices import AllHostsFailed, HostAbsent
from bot.table.public_view import PublicView
from bot.table.roundtable import Roundtable


@dataclass(frozen=True)
class HostResponse:
    host: HostModel  # As today's config has it, which may differ from the day of the question.
    model: ModelConfig
    request: CitingPrompt
    answer: Answer


@dataclass
class HostCalls(Calls):
    """The calls that one job makes to the Host, with the Hosts that failed."""

    failed: list[HostAbsent] = field(default_factory=list)
    skipped: int = 0  # Number of Hosts at the head of the order that a person has skipped.
    # The transition that notes which Host is at work, by its position, since that is the one to be skipped.
    note_host: Callable[[Roundtable, Job, int], None] | None = None

    @property
    def facts(self) -> dict[str, object]:
        """The fields in which a result says who failed before its Host, and what all the calls cost."""
        cost = Cost.of(self.charges)
        usd = None if cost.unpriced_calls else cost.usd
        return {"replaced": tuple(self.failed), "cost_usd": usd, "cost_is_estimate": cost.is_estimate}

    @property
    def problem(self) -> Notice:
        return AllHostsFailed(hosts=tuple(self.failed))

    async def first_to_answer(
        self, view: PublicView, build: Callable[[list[Source], int | None], CitingPrompt]
    ) -> HostResponse | None:
        """Try each Host in turn. `build` gets the sources that this Host may read, and its window in bytes."""
        table = self.table
        for position, host in enumerate(hosts_in_order(table)):
            if position < self.skipped:
                self.failed.append(HostAbsent(model=host.model, cause=Cause.SKIPPED))
                continue
            model = model_of(self.engine, table, host.seat)
            if isinstance(model, Failure):
                self.failed.append(HostAbsent(model=host.model, cause=model.cause))
                continue
            if await self.is_disabled(host, model):
                self.failed.append(HostAbsent(model=model.model, cause=None))
                continue
            if position > self.skipped and not await self._takes_over(position):
                return None
            request, result = await self.ask_fitted(view, model, partial(build, self._readable(host, model)))
            if isinstance(result, Answer):
                if host != table.hosts[0] and not self.failed:
                    self.failed.append(HostAbsent(model=table.hosts[0].model, cause=None))
                writer = HostModel(seat=host.seat, model=model.model, family=model.family)
                return HostResponse(writer, model, request, result)
            self.failed.append(HostAbsent(model=model.model, cause=result.cause))
            if result.cause is Cause.SKIPPED:
                break
        return None

    async def _takes_over(self, position: int) -> bool:
        """False if the Host that just failed had been skipped, since the next is then at work already."""
        if note_host := self.note_host:
            with suppress(RedisError):
                latest = await self.engine.change(
                    self.table.id, lambda table: note_host(table, self.job, position)
                )
                return self.job in self.engine.pending_jobs(latest)
        return True

    async def is_disabled(self, host: HostModel, model: ModelConfig) -> bool:
        """A seat that the asker disabled gets nothing more, not even if the config's [host] is its model."""
        participants = self.table.participants
        if self.failed or self.charges:  # The asker may have disabled it during this job's earlier calls.
            with suppress(RedisError):
                participants = (await self.engine.get(self.table.id)).participants
        disabled = [each for each in participants if each.disabled]
        if host.seat is not None:
            return any(each.seat == host.seat for each in disabled)
        today = filter(None, (self.engine.roster.find(each.seat) for each in disabled))
        return model.model in {each.model for each in disabled} | {each.model for each in today}

    def _readable(self, host: HostModel, model: ModelConfig) -> list[Source]:
        """The sources that this Host's provider has already had as a seat, unless the config says otherwise."""
        table, config = self.table, self.engine.config.host
        setting = config.reads_sources if config else None
        if setting is False:
            return []
        if setting and host.seat is None:
            return table.sources_for(len(table.rounds))
        rounds = [0]
        for turn in table.answered:
            participant = table.participant(turn.label)
            seat = self.engine.roster.find(participant.seat)
            was_called = participant.route == "api" and not turn.pasted_by
            is_unchanged = seat is not None and seat.model == (turn.model or participant.model)
            if seat and was_called and is_unchanged and _provider(seat) == _provider(model):
                rounds.append(turn.round)
        return table.sources_for(max(rounds))


def _provider(model: ModelConfig) -> tuple[str, str, str | None]:
    """Who gets a call. Behind a router, as in "openrouter/anthropic/...", that is the maker too."""
    provider, name = split_name(model.model)
    return provider, name.rpartition("/")[0], model.api_base
