"""A roundtable reads as one language throughout, and what one person sees is in theirs."""

import json
import re
from dataclasses import replace
from datetime import date, timedelta
from gettext import NullTranslations

import pytest

from bot.core import i18n
from bot.core.i18n import _, in_language
from bot.decisions.adr_reading import parse_adr
from bot.record.files import Folder, owner_of
from bot.record.madr import with_english_headings, write_decisions
from tests.support.models import behave, honest_synthesis, is_confirmation, is_host

GERMAN = "Sollen wir die Abrechnung auf Postgres umstellen?"
CHINESE = "我们应该把计费系统迁移到 Postgres 吗？"
REVISIT = date.today() + timedelta(days=30)


def words(locale, english):
    with in_language(locale):
        return _(english)


async def press(team, thread, label):
    controls = await team.until(lambda: [each for each in thread.messages if label in each.actions][-1])
    await team.ann.click(controls, label)


async def concluded(team, thread, locale):
    """Wait for the record that holds the confirmed synthesis, and for the controls below it."""
    confirmed = max(words(locale, "confirmed by {seats}").split("{seats}"), key=len).strip()
    await thread.record(holding=confirmed)
    await team.until(
        lambda: thread.messages[-2].files and words(locale, "Delete") in thread.messages[-1].actions
    )


@pytest.mark.parametrize(
    ("question", "locale", "synthesize", "transcript", "day"),
    [
        (GERMAN, "de", "Synthese erstellen", "Verlauf", f"{REVISIT:%d.%m.%Y}"),
        (CHINESE, "zh_Hans", "生成综述", "讨论记录", f"{REVISIT.year}年{REVISIT.month}月{REVISIT.day}日"),
    ],
    ids=["german", "chinese"],
)
async def test_from_the_question_to_the_outcome(
    team, tmp_path, question, locale, synthesize, transcript, day
):
    thread = await team.ask(question)
    await press(team, thread, synthesize)
    await concluded(team, thread, locale)
    await press(team, thread, words(locale, "Record decision"))
    assert team.ann.modal.title == "Record decision"  # Ann's own Slack is in English.
    await team.ann.submit({"what": "Pilot.", "revisit": REVISIT})
    await thread.record(holding="Pilot.")
    await team.until(
        lambda: thread.messages[-2].files and words(locale, "Record outcome") in thread.messages[-1].actions
    )
    await press(team, thread, words(locale, "Record outcome"))
    await team.ann.submit({"rating": "better", "outcome": "42 ms."})
    record = await thread.record(holding="42 ms.")

    assert f"\n## {transcript}\n" in record and "Transcript" not in record
    assert day in record and day in thread.shown
    assert ("：* Pilot." in thread.root.shown) == (locale == "zh_Hans")
    assert {each.sender for each in thread.messages} & {"Host", "主持人"} == {words(locale, "Host")}
    headings = {
        re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in re.findall("### (.*)", record)
    }
    assert set() < set(re.findall(r"\]\(#(.*?)\)", record)) <= headings
    assert all("headings" not in request.system for request in team.host_requests)

    table = await team.stored(thread)
    assert f"- **Roundtable:** {table.id}" in record
    write_decisions(Folder(tmp_path / "adr", team.data_dir), [await team.engine.store.view(table)])
    (path,) = (tmp_path / "adr").iterdir()
    assert owner_of(path) == f"{table.id}, decision 1"
    assert "Decision Outcome" not in path.read_text()
    assert "Pilot." in parse_adr(with_english_headings(path.read_text()), "").decision


async def test_a_form_and_home_follow_the_readers_slack_language(team):
    team.bob.user.locale = "de-DE"
    thread = await team.ask()
    await thread.press("Add my position", team.bob)
    assert team.bob.modal.title == "Meine Position"
    await team.bob.submit({"view": "Nein."})
    await team.bob.open_home()
    await team.until(lambda: team.bob.home and "Suche" in team.bob.home.shown)
    await thread.shows("Team positions")


class Marking(NullTranslations):
    """Marks every translation, to show where it ends up."""

    def gettext(self, message):
        return f"⟪{message}⟫"

    def ngettext(self, singular, plural, number):
        return self.gettext(singular if number == 1 else plural)


async def test_no_translation_reaches_a_prompt_or_the_store(team, monkeypatch):
    load = i18n.load_language
    monkeypatch.setattr(i18n, "load_language", lambda locale: replace(load(locale), translations=Marking()))
    team.ann.user.locale = "de-DE"
    earlier = await team.bob.say(team.channel, "Mongo ist zu langsam.")
    thread = await team.ask(f"{GERMAN} {team.slack.permalink(earlier)} --auto")
    await thread.record(holding="confirmed by")
    await team.until(lambda: thread.messages[-2].files and "⟪Delete⟫" in thread.messages[-1].actions)

    assert "⟪Slack thread in #eng (1 message)⟫" in thread.shown
    assert any(map(is_host, team.providers.requests)) and any(map(is_confirmation, team.providers.requests))
    assert not [each for each in team.providers.requests if "⟪" in each.system + each.user]
    dump = await team.dump()
    assert "Mongo ist zu langsam." in dump and "⟪" not in dump and "\\xe2\\x9f\\xaa" not in dump


def host_writes(team, change):
    team.providers.respond = lambda request: (
        json.dumps(change(honest_synthesis(request))) if is_host(request) else behave(request)
    )


async def test_the_record_names_its_language_and_the_hosts_missing_parts_in_that_language(team):
    host_writes(team, lambda form: {name: part for name, part in form.items() if name != "recommendation"})
    thread = await team.ask("--auto --lang German Postgres or SQLite?")
    await concluded(team, thread, "de")
    record = await thread.record()

    assert "in Deutsch schreiben" in record and "German" not in record
    assert "vom Host ausgelassen: Empfehlung" in record and "recommendation" not in record
    assert "„Stay on Mongo this year.“" in record


async def test_a_long_synthesis_is_shortened_in_a_language_without_spaces(team):
    questions = [f"第{number}个问题：迁移期间由谁来负责数据库的运维和夜间值班？" * 6 for number in range(5)]
    host_writes(team, lambda form: form | {"open_questions": questions})
    thread = await team.ask(f"--auto {CHINESE}")
    await concluded(team, thread, "zh_Hans")

    assert "夜间值班" in await thread.record() and "夜间值班" not in thread.shown


async def test_small_print_names_an_unread_source_in_the_roundtables_language(team):
    await team.start(host=team.model("Host") | {"reads_sources": False})
    earlier = await team.bob.say(team.channel, "Mongo ist zu langsam.")
    thread = await team.ask(f"{GERMAN} {team.slack.permalink(earlier)}")
    await press(team, thread, words("de", "Ask the Host"))
    await team.ann.submit({"question": "Warum?"})

    name = words("de", "Slack thread in {channel} (1 message)").format(channel="#eng")
    await thread.shows(words("de", "the Host did not read {names}").format(names=name))
