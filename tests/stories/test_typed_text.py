"""What people type is shown as they typed it, wherever it appears."""

import pytest

from bot.record.files import Folder
from bot.record.madr import write_decisions
from tests.support.slack_reading import nodes
from tests.typed_text import EXAMPLES, quotations

TYPED = "2*3*4 __init__.py \\\\nas\\*.txt Optional<User> &lt;\n  # a:\n\t1. b  c"


def assert_shown_as_typed(surface, text):
    """In mrkdwn or markdown the same characters would be read as markup, so they must stand in rich text."""
    assert text in surface.shown
    for node in nodes(surface.blocks):
        assert node.get("type") not in ("mrkdwn", "markdown") or "__init__" not in node["text"]


def assert_in_file(file, text):
    assert text in quotations(file)
    assert text in "\n".join(line[2:] for line in file.split("\n") if line.startswith(">"))


async def test_every_text_that_people_type_reads_back_on_every_surface(team, tmp_path):
    kinds = ["question", "context", "words", "reason", "what", "why", "dissent", "reply"]
    typed = {kind: f"{kind} {TYPED}" for kind in kinds}
    await team.start()
    await team.ann.command(team.channel, "")
    await team.ann.submit({"question": typed["question"], "context": typed["context"]})
    thread = await team.next_thread()
    await thread.fill("Add my position", {"view": "Wait.", "reason": typed["reason"]})
    await thread.fill("Interject", {"words": typed["words"]})
    await thread.shows("Round 2 is in")
    await team.bob.say(team.channel, typed["reply"], thread.root.ts)
    await thread.press("Synthesize")
    await thread.concluded()
    await thread.fill("Record decision", {kind: typed[kind] for kind in ("what", "why", "dissent")})
    record = await thread.record(holding="## Decision")

    for kind in ("context", "words", "reason", "what", "why", "dissent"):
        assert_shown_as_typed(await thread.shows(f"{kind} 2*3*4"), typed[kind])
    await team.until(lambda: "Decision:" in thread.root.shown)
    await team.ann.open_home()
    home = await team.until(lambda: team.ann.home and "Decision:" in team.ann.home.shown and team.ann.home)
    for surface in (thread.root, home):
        assert_shown_as_typed(surface, typed["question"])
        assert_shown_as_typed(surface, typed["what"])
    await team.ann.command(team.channel, "list")
    assert_shown_as_typed(await team.told("Decided"), typed["question"].partition("\n")[0])

    write_decisions(
        Folder(tmp_path / "adr", team.data_dir), [await team.engine.store.view(await team.stored(thread))]
    )
    [adr] = [path.read_text() for path in (tmp_path / "adr").iterdir()]
    for text in typed.values():
        assert_in_file(record, text)
    for kind in ("question", "context", "what", "why", "dissent"):
        assert_in_file(adr, typed[kind])
    assert "Optional<User>" in record.partition("\n")[0]


async def test_a_long_question_continues_in_the_thread_as_typed(team):
    question = "\n".join(EXAMPLES * 10).replace("@here", "here")
    thread = await team.ask(question)
    assert_shown_as_typed(await thread.shows("The question in full"), question)


@pytest.mark.parametrize("sign", ["\x1b", "\u202e"])
async def test_the_record_makes_control_and_direction_characters_visible(team, sign):
    record = await (await team.ask(f"--auto Is a{sign}b safe?")).concluded()
    assert sign not in record
    assert "> Is a\ufffdb safe?" in record


async def test_words_of_spaces_only_are_refused(team):
    thread = await team.ask()
    await thread.press("Interject")
    await team.ann.submit({"words": " \u200b\n"})
    await team.until(lambda: team.ann.modal and "holds only spaces" in team.ann.modal.shown)
    assert len((await team.stored(thread)).rounds) == 1


async def test_a_paste_continued_in_the_next_field_gains_no_line_break(team):
    answer = "Migrate now. " * 230 + "Be unambiguous."
    await team.start(seats=[team.seat("Claude"), {"label": "Web", "route": "paste", "family": "Grok"}])
    thread = await team.ask("--seats Claude,Web Should we migrate?")
    await thread.fill("Paste answer", {"answer": answer[:3000], "answer_2": answer[3000:]})
    await thread.shows(answer)
