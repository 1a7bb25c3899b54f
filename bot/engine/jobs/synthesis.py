"""The Host's jobs: the topic brief, and the checked synthesis. If a Host fails, the next one takes over."""

from dataclasses import dataclass, field

from redis.exceptions import RedisError

from bot.core.domain import results
from bot.core.domain.model_call import Answer, Failure, Prompt
from bot.core.domain.models import HostModel, Status
from bot.core.domain.public_view import PublicView
from bot.core.domain.roundtable import Roundtable
from bot.core.notices import Notice
from bot.core.notices.absences import AllHostsFailed, HostFailed, ReplyWasNoBrief
from bot.core.prompts.host import brief_from, brief_prompt, repair_prompt, synthesis_prompt
from bot.core.synthesis.schema import Synthesis
from bot.core.synthesis.verify import check
from bot.engine.engine import Engine
from bot.engine.jobs.turn import call, model_of
from bot.engine.pending_jobs import Job


@dataclass
class HostCalls:
    """The calls that one job makes, with what they cost and which Hosts failed."""

    engine: Engine
    table: Roundtable
    purpose: str
    costs: list[float | None] = field(default_factory=list)
    failed: list[HostFailed] = field(default_factory=list)

    @property
    def problem(self) -> Notice:
        return AllHostsFailed(hosts=tuple(self.failed))

    async def ask(self, host: HostModel, prompt: Prompt) -> Answer | Failure:
        model = model_of(self.engine, self.table, host.seat)
        result = await call(self.engine, self.table, self.purpose, model, prompt)
        if isinstance(result, Answer) or result.cost_usd is not None:
            self.costs.append(result.cost_usd)
        return result

    async def first_to_answer(self, prompt: Prompt) -> tuple[HostModel, Answer] | None:
        table = self.table
        disabled = {each.seat for each in table.participants if each.disabled}
        down = {table.participant(turn.label).seat for turn in table.turns_with(Status.FAILED)}
        # A seat that has just failed goes late, so that its timeout is not waited out a second time.
        # One that was disabled goes last: hosting never searches, but the asker chose to do without it.
        for host in sorted(table.hosts, key=lambda each: (each.seat in disabled, each.seat in down)):
            result = await self.ask(host, prompt)
            if isinstance(result, Answer):
                if host != table.hosts[0] and not self.failed:
                    self.failed.append(HostFailed(model=table.hosts[0].model, cause=None))
                return host, result
            self.failed.append(HostFailed(model=host.model, cause=result.cause))
        return None


async def draw_brief(engine: Engine, table: Roundtable, job: Job) -> None:
    calls = HostCalls(engine, table, "brief")
    answered = await calls.first_to_answer(brief_prompt(table))
    result = (brief_from(answered[1].text) or ReplyWasNoBrief()) if answered else calls.problem
    await engine.change_with_retry(table.id, lambda latest: results.finish_brief(latest, result, calls.costs))


async def synthesize(engine: Engine, table: Roundtable, job: Job) -> None:
    with_replies = table.drafts[job.ref].with_replies
    if with_replies:
        replies = await engine.surface.replies(table)
        table = await engine.change(table.id, lambda latest: results.store_replies(latest, replies))
    calls = HostCalls(engine, table, "synthesis")
    result = await _write(calls, await engine.store.view(table), with_replies) or calls.problem
    await engine.change_with_retry(
        table.id, lambda latest: results.finish_draft(latest, job.ref, result, calls.costs)
    )


async def _write(calls: HostCalls, view: PublicView, with_replies: bool) -> Synthesis | None:
    prompt = synthesis_prompt(view, with_replies=with_replies)
    answered = await calls.first_to_answer(prompt)
    if answered is None:
        return None
    host, answer = answered
    best = check(view, host, answer)
    if best.problems and not await _overtaken(calls):
        repaired = await calls.ask(host, repair_prompt(prompt, answer.text, best.problems))
        if isinstance(repaired, Answer):
            best = max(best, check(view, host, repaired), key=lambda checked: checked.merit)
    cost = None if None in calls.costs else sum(filter(None, calls.costs))
    return best.synthesis.model_copy(update={"replaced": tuple(calls.failed), "cost_usd": cost})


async def _overtaken(calls: HostCalls) -> bool:
    """Nobody will read a synthesis that a new round has overtaken, so it is not worth a second call."""
    try:
        return len((await calls.engine.get(calls.table.id)).rounds) > len(calls.table.rounds)
    except RedisError:
        return False
