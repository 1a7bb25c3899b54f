import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.core.errors import Refusal
from bot.text.command import MAX_QUESTION, USAGE, Command, Doubt, Flags, parse


@pytest.mark.parametrize(
    ("typed", "flags"),
    [
        ("--auto", Flags(auto=True)),
        ("—auto", Flags(auto=True)),
        ("–AUTO", Flags(auto=True)),
        ("--auto=false", Flags()),
        ("--sealed --auto", Flags(sealed=True, auto=True)),
        ("--seats a,b", Flags(seats=("a", "b"))),
        ("--Seats=a, b", Flags(seats=("a", "b"))),
        ("--seats @Claude @GPT", Flags(seats=("Claude", "GPT"))),
        ("--seats @Claude, @gpt-5.1 --seats claude", Flags(seats=("Claude", "gpt-5.1"))),
        ("--search Gemini --lang pt-BR", Flags(search=("Gemini",), lang="pt-BR")),
        ("--lang “Swiss German”", Flags(lang="Swiss German")),
        ("--lang 中文", Flags(lang="中文")),
        ("--lang हिन्दी", Flags(lang="हिन्दी")),
        ("--participants 5", Flags(participants=5)),
        ("--roles", Flags(participants=3)),
        ("--roles 4", Flags(participants=4)),
    ],
)
def test_options_stand_before_or_after_the_question(typed, flags):
    expected = Command(question="Ship it?", flags=flags)
    assert parse(f"{typed} Ship it?") == expected
    assert parse(f"Ship it?\n{typed}") == expected


@pytest.mark.parametrize(
    "question",
    [
        "Should we ban `git push --force`",
        "Should we ban git push --force",
        "Is `deploy --auto`  safe?\n\n  And `--lang fr`",
        "Is --auto a good default?",
        "Should we drop --search now?",
        "What does this do?\n```\ndeploy --auto",
        "— and what if a < b && c?",
        "--- a/file.py",
        "help me choose",
        "list the risks",
        "我们应该用哪个数据库？ 🤔",
    ],
)
def test_everything_else_is_the_question_as_typed(question):
    assert parse(question) == Command(question=question)


def test_an_unknown_ending_stays_while_the_option_after_it_goes():
    assert parse("Ban push --force —auto") == Command(question="Ban push --force", flags=Flags(auto=True))


@pytest.mark.parametrize(
    ("text", "subcommand"), [("help", "help"), ("--help", "help"), (" Seats ", "seats"), ("LIST", "list")]
)
def test_a_subcommand_is_the_whole_text(text, subcommand):
    assert parse(text) == Command(subcommand=subcommand)


def test_standing_context_and_settings_belong_to_slack_alone():
    command = parse("—Context Ship it?")
    assert command == Command(question="Ship it?", flags=Flags(standing_context=True))
    assert str(command.flags) == "--context"
    assert parse("Settings") == Command(subcommand="settings")

    assert parse("Always pass --context", in_terminal=True) == Command(question="Always pass --context")
    with pytest.raises(Doubt, match="in Slack settings"):
        parse("settings", in_terminal=True)


def test_no_text_is_an_empty_question():
    assert parse(" \n") == Command(question="")


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("--seat a Ship it?", "Did you mean --seats?"),
        ("--auto —language fr Ship it?", "Did you mean --lang?"),
        ("--force or not?", "put it in backticks"),
        ("Ship it? --seats", "--seats needs a value"),
        ("--lang --auto Ship it?", "--lang needs a value"),
        ("--lang= Ship it?", "--lang needs a value"),
        ("--auto=maybe Ship it?", "--auto takes no value"),
        ("--participants 1 Ship it?", USAGE.format(least=2, most=5, usual=3)),
        ("Ship it? --participants=6", "2 to 5"),
        ("--participants many Ship it?", "2 to 5"),
        ("--participants 3", "needs a topic"),
        ("--auto --seats a,b", "no question"),
    ],
)
def test_a_mistake_gets_a_hint(text, hint):
    with pytest.raises(Refusal) as refusal:
        parse(text)
    assert hint in str(refusal.value)


LABELS = ["Ann", "Bob", "Cat", "Zoë"]


@pytest.mark.parametrize(
    ("typed", "flags"),
    [
        ("--lang Brazilian Portuguese", Flags(lang="Brazilian Portuguese")),
        ("--lang=latin american spanish --auto", Flags(lang="latin american spanish", auto=True)),
        ("--lang Chinese (Traditional)", Flags(lang="Chinese (Traditional)")),
        ("--lang français canadien", Flags(lang="français canadien")),
        ("--lang Elvish", Flags(lang="Elvish")),
        ("--lang is", Flags(lang="is")),
        ("--lang=Should", Flags(lang="Should")),
        ("--seats Ann, Bob and Cat", Flags(seats=("Ann", "Bob", "Cat"))),
        ("--seats Ann, Bob, and @cat", Flags(seats=("Ann", "Bob", "cat"))),
        (
            "--seats Ann & Zoe\u0308 --search Ann und Bob",
            Flags(seats=("Ann", "Zoë"), search=("Ann", "Bob")),
        ),
        ("--seats Ann Bob --auto", Flags(seats=("Ann", "Bob"), auto=True)),
        ("--seats “Ann and Bob”", Flags(seats=("Ann", "Bob"))),
    ],
)
def test_a_value_extends_to_the_name_of_a_language_or_a_seat(typed, flags):
    expected = Command(question="Vale a pena?", flags=flags)
    assert parse(f"{typed} Vale a pena?", LABELS) == expected
    assert parse(f"Vale a pena? {typed}", LABELS) == expected
    assert parse(f"Vale a pena? {flags}", LABELS) == expected


@pytest.mark.parametrize(
    ("flags", "question"),
    [
        ("--lang German", "Portuguese or Spanish first?"),
        ("--lang pirate", "ship it?"),
        ("--lang Elvish", "should we migrate?"),
        ("--lang French", "migrate or not?"),
        ("--seats Ann,Bob", "Cat or dog?"),
        ("", "Add seats to our licence?"),
        ("", "Status pages: build or buy?"),
    ],
)
def test_a_value_extends_no_further(flags, question):
    assert parse(f"{flags} {question}", LABELS).question == question


@pytest.mark.parametrize(
    ("text", "hint", "anyway"),
    [
        ("spend", "“spend” is not a command", Command(question="spend")),
        ("Status", "help, seats and list", Command(question="Status")),
        ("add seat Grok", "roundtable.toml", Command(question="add seat Grok")),
        ("--lang Should we migrate?", "needs a language", Command(question="Should we migrate?")),
        ("--lang Is Go safe? --auto", "“Is”", Command(question="Is Go safe?", flags=Flags(auto=True))),
        ("--lang is it safe?", "“is”", Command(question="is it safe?")),
        (
            "--lang Kafka or NATS?",
            "write in Kafka",
            Command(question="or NATS?", flags=Flags(lang="Kafka")),
        ),
        (
            "--seats Ann and Dog Why?",
            "no seat called Dog",
            Command(question="and Dog Why?", flags=Flags(seats=("Ann",))),
        ),
    ],
)
def test_a_likely_slip_gets_a_hint_and_can_be_asked_anyway(text, hint, anyway):
    with pytest.raises(Doubt, match=hint) as doubt:
        parse(text, LABELS)
    assert doubt.value.command == anyway


def test_the_length_limit_counts_the_question_alone():
    assert len(parse("--auto " + "x" * MAX_QUESTION).question) == MAX_QUESTION
    with pytest.raises(Refusal, match="12,001 characters"):
        parse("x" * (MAX_QUESTION + 1))


WORDS = st.sampled_from(
    ["--auto", "--seats", "--roles", "—lang", "--force", "=", ",", "`", "a", "3", " ", "\n"]
)


@given(st.lists(WORDS | st.text(max_size=4)).map("".join))
def test_no_question_loses_a_character_to_its_options(middle):
    question = f"Why {middle.replace('```', '')} now?"
    command = parse(f"--seats a, b {question} —auto")
    assert command == Command(question=question, flags=Flags(seats=("a", "b"), auto=True))


@given(st.lists(WORDS).map("".join))
def test_any_text_is_read_or_refused_with_a_reason(text):
    try:
        assert parse(text).question in text
    except Refusal as refusal:
        assert "--" in str(refusal)
