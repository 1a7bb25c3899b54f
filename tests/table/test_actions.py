"""Any sequence of actions, results and waiting keeps a roundtable sound, leaks nothing, and leaves a way forward."""

import re
from datetime import UTC, datetime, timedelta
from importlib import import_module
from inspect import signature
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from bot.core.errors import Refusal, Stale
from bot.decisions.models import ResultsDue, RevisitDue
from bot.decisions.outcomes import NewOutcome, NewResults
from bot.decisions.rules import USE_AS_SOURCE, NewDecision
from bot.engine.worker import HANDLERS
from bot.inquiry.models import Finding, InquiryAnswer
from bot.inquiry.rules import ASK_HOST, NewInquiry, finish
from bot.objections.rules import ADD_OBJECTION, CLOSE_OBJECTION, Closing, NewObjection
from bot.options.models import Choice
from bot.positions.rules import ADD_POSITION, INVITE, NewPosition
from bot.record.markdown import record
from bot.revisions.proof import checked_marks
from bot.revisions.rules import NewVersion, finish_check
from bot.revisions.versions import choices as replaceable
from bot.sandbox.slack import reading
from bot.slack.listeners.actions import FORM_OF_ACTION
from bot.slack.views.blocks import Ref
from bot.slack.views.channel_message import root
from bot.slack.views.controls import MENU
from bot.slack.views.post import Post
from bot.slack.views.thread import thread
from bot.sources.models import Evidence, Source
from bot.sources.rules import TAKE_OUT_SOURCE, added_sources, finish_reading
from bot.synthesis.models import Synthesis
from bot.synthesis.rules import NewFacts, amend
from bot.table import actions, flow, gates, results, steering
from bot.table.action import Action, PastedAnswer, RoundRequest
from bot.table.actions import ACTIONS
from bot.table.events import AnswerShown, SynthesisShown
from bot.table.job import JobKind
from bot.table.jobs import JOB_KINDS, pending_jobs
from bot.table.model_call import Answer
from bot.table.models import ClientTerms, HostModel, Participant, Person, Reply, Round, Status
from bot.table.notices import HostBrief, InternalError
from bot.table.quotations import HostText
from bot.table.roundtable import WORKING, Roundtable, Stage
from bot.terminal.dialogs import DIALOGS
from bot.terminal.session import choices
from tests.support.core import view_of

REMINDERS = (RevisitDue.model_fields["kind"].default, ResultsDue.model_fields["kind"].default)
START = datetime(2027, 1, 31, tzinfo=UTC)
ANN = Person(id="U1", name="Ann")
PEOPLE = [ANN, Person(id="U2", name="Bob"), Person(id="U3", name="Eve", may_spend=False)]
HOST = HostModel(seat=None, model="host", family="Host")

# Each of these texts may be seen only under its own condition.
QUESTION, ANSWER, POSITION, SOURCE, ADVICE = (f"canary{each}" for each in "QAPSR")
SYNTHESIS = Synthesis(host=HOST, recommendation=HostText(text=ADVICE))
BUTTON_VALUE = re.compile(r"'value': '.*?'")
RELATED = "canary-of-another-channel"
KEY = "sk-ant-api03-Zq8Xw2Lp9Rt4Vn6Bm1Kc7Hd3Js5Gf0Ya"


def link(number):
    return Source(
        kind="link", name=f"{SOURCE}{number}", location=f"https://example.com/{SOURCE}{number}", by=ANN
    )


# How to make valid arguments for a roundtable as it stands. A new type of arguments needs a row here.
ARGUMENTS = {
    RoundRequest: lambda table: {
        "words": "And the cost?",
        "responders": [each.label for each in table.participants if not each.disabled],
        "replies": [Reply(author="Bob", text=f"The key is {KEY}")] * (len(table.rounds) % 2),
    },
    NewObjection: lambda table: {"text": "It costs too much.", "blocking": True},
    Closing: lambda table: {"numbers": [table.last_objection_number], "status": "fixed"},
    NewFacts: lambda table: {"answers": {"How many?": "Nine."}},
    NewInquiry: lambda table: {"question": "Who raised that?"},
    PastedAnswer: lambda table: {
        "turn": next((t.id for t in steering.pastable(table)), 0),
        "text": ANSWER,
    },
    NewVersion: lambda table: {
        "source": link(len(table.sources)),
        "replaces": next(iter(replaceable(table))),
    },
    NewPosition: lambda table: {
        "choice": Choice(option=POSITION),
        "view": POSITION,
        "reason": POSITION,
        "for_host": True,
    },
    NewDecision: lambda table: {
        "what": f"Go {len(table.decisions) // 2}.",
        "why": str(len(table.decisions)),
        "owner": ANN,
        "revisit_on": table.now.date() + timedelta(days=2),
        "tests": {"Try it.": table.now.date() + timedelta(days=1)},
        "is_correction": len(table.decisions) % 3 == 0,
        "known_decisions": len(table.decisions),
    },
    NewOutcome: lambda table: {
        "text": "It went well.",
        "rating": "better",
        "held_up": ["A"],
        "known_events": len(table.events),
    },
    NewResults: lambda table: {
        "results": {"Try it.": "It works."},
        "known_events": len(table.events),
    },
}
# The same for the actions that take one plain value.
PLAIN_ARGUMENTS = {
    TAKE_OUT_SOURCE: lambda table: [each.id for each in added_sources(table)],
    actions.ADD_SOURCE: lambda table: [link(len(table.sources))],
    actions.EDIT_BRIEF: lambda table: "Decide.",
    actions.GET_RECORD: lambda table: table.record_edition,
    INVITE: lambda table: PEOPLE,
    USE_AS_SOURCE: lambda table: RELATED,
}


def argument_type(action):
    """None for an action that is a single press."""
    _table, _by, *rest = signature(action.transition).parameters.values()
    return rest[0].annotation if rest else None


def arguments_for(action, table):
    if action in PLAIN_ARGUMENTS:
        return [PLAIN_ARGUMENTS[action](table)]
    if not (kind := argument_type(action)):
        return []
    given = ARGUMENTS[kind](table)
    if action is actions.REPLACE_PASTE:
        given["turn"] = next((turn.id for turn in steering.replaceable(table)), 0)
    return [kind(**given)]


def succeed(table, job, variant):
    """Give a job a good result. A new kind of job needs a case here."""
    match job.kind:
        case "turn":
            results.finish_turn(
                table, job.ref, job.attempt, Answer(text=f"Objections: {ANSWER}", cost_usd=0.01)
            )
        case "check":
            finish_check(table, job.ref, job.attempt, checked_marks(view_of(table), table.turns[job.ref]))
        case "brief":
            results.finish_brief(table, HostBrief(parts={"decision": "Decide."}))
        case "synthesis":
            results.finish_draft(table, job.ref, SYNTHESIS, confirm=variant != 1)
        case "confirmation":
            amend(table, job.ref, SYNTHESIS)
        case "inquiry":
            finding = Finding(text=HostText(text=ANSWER))
            finish(table, job.ref, job.attempt, InquiryAnswer(host=HOST, findings=(finding,)))
        case "read":
            found = Evidence(text=KEY if variant == 1 else "Facts.", private=True, restricted=variant == 2)
            finish_reading(table, {source.id: found for source in table.sources}, 10_000)
        case _:
            pytest.fail(f"No result is known for a {job.kind} job.")


def fail(table, job):
    JOB_KINDS[job.kind].give_up(table, job, InternalError())


class Roundtables(RuleBasedStateMachine):
    @initialize(
        route=st.sampled_from(["api", "paste", "mailbox"]),
        traits=st.sets(
            st.sampled_from(["auto", "sealed", "panel", "search", "credential", "source", "asker steers"])
        ),
    )
    def open(self, route, traits):
        roles = ["Skeptic", "Optimist", "Pragmatist"] if "panel" in traits else [None] * 3
        seats = [
            Participant(seat=name, family=name, letter=name, role=role)
            for name, role in zip("ABC", roles, strict=True)
        ]
        seats[1].search, seats[2].route = "search" in traits, route
        self.seen_jobs, self.sent = [], {}
        self.table = Roundtable(
            id="t",
            created_at=START,
            now=START,
            asker=ANN,
            question=QUESTION,
            context=QUESTION,
            participants=seats,
            hosts=[HOST, HostModel(seat="A", model="a", family="A")],
            auto="auto" in traits,
            asker_steers="asker steers" in traits,
            prepares_synthesis=True,
            search_unasked="search" in traits,
            sealed_until=START + timedelta(days=1) if "sealed" in traits else None,
            related=[RELATED],
            credential="a key" if "credential" in traits else None,
            sources=[link(0)] if "source" in traits else [],
        )
        self.change(lambda table: None)

    def change(self, transition):
        """As the engine does: work on a copy, and keep it only if the transition is not refused."""
        before, table = self.table, self.table.model_copy(deep=True)
        table.now += timedelta(milliseconds=1)
        transition(table)
        flow.advance(table)
        assert table.events[: len(before.events)] == before.events, "Events are only ever added."
        assert table.step >= before.step
        assert {turn.id for turn in before.answered} <= {turn.id for turn in table.answered}
        self.table = table
        self.check_posts()
        self.seen_jobs += [job for job in self.jobs if job not in self.seen_jobs]

    def check_posts(self):
        """Delivery draws a post again only if it is live or has a new revision, so no other may change its words."""
        for post in thread(view_of(self.table), lambda quotation: None, lambda key: None):
            if isinstance(post, Post) and not post.live:
                words = [BUTTON_VALUE.sub("", str(message.blocks)) for message in post.draw()]
                assert self.sent.setdefault((post.key, post.revision), words) == words, post.key

    def call(self, action, by, step):
        arguments = arguments_for(action, self.table)
        return lambda table: action.take(table, by, *arguments, step=step)

    @property
    def jobs(self):
        return pending_jobs(self.table, archives=False)

    def exists(self):
        return not self.table.deleted

    @precondition(exists)
    @rule(data=st.data())
    def the_asker_takes_an_offered_action(self, data):
        """Whatever is offered works. A second click on a button that counts once per step does nothing."""
        action = data.draw(st.sampled_from(actions.offered(self.table)))
        # Only whoever pasted an answer may replace it.
        by = steering.replaceable(self.table)[0].pasted_by if action is actions.REPLACE_PASTE else ANN
        call = self.call(action, by, self.table.step)
        self.change(call)
        if action.once_per_step:
            with pytest.raises(Stale):
                self.change(call)

    @precondition(exists)
    @rule(action=st.sampled_from(list(ACTIONS)), by=st.sampled_from(PEOPLE), steps_behind=st.integers(0, 1))
    def anyone_tries_any_action(self, action, by, steps_behind):
        before, jobs = self.table, self.jobs
        try:
            self.change(self.call(ACTIONS[action], by, before.step - steps_behind))
        except Refusal:
            return
        assert ACTIONS[action].permits(before, by) and ACTIONS[action].is_possible(before)
        assert by.may_spend or self.jobs == jobs, "An outsider never causes a paid call."

    @precondition(lambda self: self.exists() and self.jobs)
    @rule(variant=st.integers(0, 2))
    def every_job_succeeds(self, variant):
        for job in self.jobs:
            self.change(lambda table, job=job: succeed(table, job, variant))

    @precondition(lambda self: self.exists() and self.seen_jobs)
    @rule(data=st.data(), succeeds=st.booleans())
    def a_job_ends_perhaps_late_or_twice(self, data, succeeds):
        job = data.draw(st.sampled_from(self.seen_jobs[::-1]))
        self.change(lambda table: succeed(table, job, 0) if succeeds else fail(table, job))

    @precondition(lambda self: self.exists() and flow.next_deadline(self.table))
    @rule()
    def the_next_deadline_comes(self):
        deadline = flow.next_deadline(self.table)
        self.change(lambda table: setattr(table, "now", max(table.now, deadline)))
        assert flow.next_deadline(self.table) != deadline, "A timer must not fire for ever."

    @precondition(lambda self: self.table.deleted)
    @rule()
    def a_deleted_roundtable_needs_and_offers_nothing(self):
        assert not (self.jobs or actions.offered(self.table) or flow.next_deadline(self.table))

    @invariant()
    def the_state_is_sound(self):
        table = self.table
        assert Roundtable.model_validate_json(table.model_dump_json()).model_dump() == table.model_dump()
        assert all((turn.status is Status.FAILED) == (turn.failure is not None) for turn in table.turns)
        assert all(turn.round == len(table.rounds) for turn in table.turns if turn.status is Status.PENDING)
        shown = [event.turn for event in table.events if isinstance(event, AnswerShown)]
        assert sorted(shown) == ([] if table.sealed else [turn.id for turn in table.answered])
        if table.synthesis:
            assert table.has_quorum and not table.sealed
        if table.awaits_credential_check:
            assert not self.jobs and not table.turns
        # A source that is added while the seats answer is for later turns, so its gate holds up no call.
        assert not (table.gate and table.turns_to_call) or gates.new_sources(table)
        assert not (table.sealed and table.inquiries)
        assert not any(table.participant(turn.label).disabled for turn in table.turns_to_call)

    @precondition(exists)
    @invariant()
    def nothing_sealed_or_held_is_in_the_public_view(self):
        table, view = self.table, view_of(self.table)
        public = view.model_dump_json() + record(view)
        secrets = [KEY, *([] if any(each.location == RELATED for each in table.sources) else [RELATED])]
        if table.awaits_credential_check:
            secrets += [QUESTION, SOURCE]
        if table.sealed:
            secrets += [ANSWER, POSITION]
        if not any(isinstance(event, SynthesisShown) for event in table.events):
            secrets.append(ADVICE)
        secrets += [
            each.name
            for each in table.sources
            if (each.credential or each.restricted) and not each.cleared and each.status == "read"
        ]
        assert [secret for secret in secrets if str(secret) in public] == []

    @precondition(exists)
    @invariant()
    def there_is_a_way_forward(self):
        """Either work is under way, or an action is offered that does more than end the roundtable or comment on it."""
        dead_ends = {
            actions.STOP,
            actions.DELETE,
            actions.GET_RECORD,
            ADD_POSITION,
            ASK_HOST,
            ADD_OBJECTION,
            CLOSE_OBJECTION,
        }
        assert self.jobs or flow.guest_deadlines(self.table) or set(actions.offered(self.table)) - dead_ends

    @precondition(exists)
    @invariant()
    def both_surfaces_offer_what_the_table_offers(self):
        table = self.table
        offered = {action.id for action in actions.offered(table)}
        menu = choices(table)
        assert {choice.action.id for choice in menu if choice.action} == offered
        assert len({choice.label.key for choice in menu}) == len(menu)
        assert sum(1 for choice in menu if choice.action and not choice.in_menu) <= 4
        if table.gate in gates.PRIVATE_GATES and not table.stopped:
            return  # A private question has a message of its own.
        in_slack = {each["action_id"] for each in self.steering("button")}
        for select in self.steering("static_select"):
            assert all(len(option["value"]) <= 150 for option in select["options"])
            in_slack |= {Ref.parse(option["value"]).key for option in select["options"]}
        # While the others answer, Slack does not interrupt the team to offer a paste for a disabled seat.
        assert in_slack == offered or (table.stage is Stage.ANSWERING and in_slack == offered - {"paste"})

    @precondition(exists)
    @invariant()
    def there_are_at_most_four_buttons_and_one_menu(self):
        """One button is primary whenever the roundtable waits for people."""
        buttons = self.steering("button")
        primary = [each for each in buttons if each.get("style") == "primary"]
        assert len(buttons) <= 4 and len(self.steering("static_select")) <= 1
        assert len(primary) == 1 or (not primary and self.table.stage in WORKING)

    @precondition(exists)
    @invariant()
    def a_reminder_has_only_buttons_that_answer_it_and_work(self):
        for each in self.steering("button", in_reminders=True):
            assert each["action_id"] in ("outcome", "results") and "style" not in each
            assert ACTIONS[each["action_id"]].is_possible(self.table)

    def steering(self, kind, in_reminders=False):
        """The elements of this kind that steer: in the reminders, or else in all other messages."""
        view = view_of(self.table)
        items = thread(view, lambda quotation: None, lambda key: None)
        posts = [Post("root", lambda: [root(view, lambda quotation: None, None)]), *items]
        posts = [
            each
            for each in posts
            if isinstance(each, Post) and each.key.startswith(REMINDERS) == in_reminders
        ]
        messages = [each for post in posts for each in post.draw()]
        elements = (element for message in messages for _, element in reading.controls(message.blocks))
        return [
            each
            for each in elements
            if each["type"] == kind and each["action_id"] in (*ACTIONS, MENU, "review")
        ]


TestRoundtables = Roundtables.TestCase
TestRoundtables.settings = settings(settings.default, max_examples=100, stateful_step_count=30)


def declared_in_rules(kind, *shared):
    """Looks in every package, so that it also finds a feature that is missing from the list."""
    paths = Path(actions.__file__).parents[1].glob("*/rules.py")
    modules = [*shared, *(import_module(f"bot.{path.parent.name}.rules") for path in paths)]
    return {each for module in modules for each in vars(module).values() if isinstance(each, kind)}


def test_every_kind_of_job_is_in_the_table_and_has_a_handler():
    assert declared_in_rules(JobKind, results) == set(JOB_KINDS.values())
    assert set(HANDLERS) == set(JOB_KINDS)


def test_the_order_of_the_actions():
    order = """
        decline approve edit_brief reopen answer_questions synthesize synthesize_with_replies skip_host
        retry interject round ask_host paste replace_paste continue decide outcome check_revision results
        position objection close_objection reveal invite add_source use_as_source ask_with_related
        send_pictures take_out_source record adr skip_inquiry retry_inquiry stop delete keep
    """
    assert list(ACTIONS) == order.split()


def test_every_action_is_in_the_table_and_has_the_forms_that_it_needs():
    declared = declared_in_rules(Action, actions)
    assert declared == set(ACTIONS.values())
    with_arguments = {action for action in declared if argument_type(action)}
    with_arguments.remove(USE_AS_SOURCE)  # Only Slack suggests decisions, and its button names one.
    assert set(DIALOGS) == with_arguments - {INVITE}  # A terminal has nobody to invite.

    assert set(FORM_OF_ACTION) == with_arguments - {actions.GET_RECORD}  # Its button carries its argument.


def test_no_action_takes_the_terminals_key_for_waiting_quitting_or_more():
    keys = {action.label.key for action in ACTIONS.values() if not callable(action.label)}
    assert keys.isdisjoint("wq+")


def test_a_refusal_to_take_out_a_source_names_the_person_who_answers_for_a_program():
    table = Roundtable(
        id="t",
        created_at=START,
        now=START,
        asker=Person.for_client("CI"),
        client=ClientTerms(responsible=ANN),
        question=QUESTION,
        participants=[],
        hosts=[],
        rounds=[Round(number=1)],
        sources=[link(0)],
    )
    with pytest.raises(Refusal, match="or Ann, can take it out"):
        ACTIONS["take_out_source"].check(table, PEOPLE[1])
