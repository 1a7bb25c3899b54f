"""Options and criteria as people type them."""

import pytest

from bot.core.errors import Refusal
from bot.options.names import checked_criteria, checked_options, split_names
from bot.text.command import Doubt, parse
from tests.api.program import SECRET

QUESTION = "Which one should we use?"


@pytest.mark.parametrize(
    ("typed", "names"),
    [
        ('--options "Celery,Huey,RQ"', ["Celery", "Huey", "RQ"]),
        ("--options=Celery,Huey", ["Celery", "Huey"]),
        ("--options Celery, Huey , RQ", ["Celery", "Huey", "RQ"]),
        ("—options “Don’t move, Move now”", ["Don’t move", "Move now"]),
        ("–Options ‘Don’t move, Move now’", ["Don’t move", "Move now"]),
        ("--options „Jetzt kaufen, Später“", ["Jetzt kaufen", "Später"]),
        ("--options C,C++,C#,.NET,<none>", ["C", "C++", "C#", ".NET", "<none>"]),
        ("--options 自建，购买、租用", ["自建", "购买", "租用"]),
        ('--options "Acme, Inc.", "R&D"', ["Acme, Inc.", "R&D"]),
        ("--options \"'Acme, Inc.', Beta\"", ["Acme, Inc.", "Beta"]),
        ('--options "Postgres (RDS, Aurora), MySQL"', ["Postgres (RDS, Aurora)", "MySQL"]),
        ('--options "$1,000 plan, $12,000 plan"', ["$1,000 plan", "$12,000 plan"]),
        ("--options 100,200,300", ["100", "200", "300"]),
        ('--options "push --force always, use --auto here"', ["push --force always", "use --auto here"]),
        ('--options Celery --options "Django Q"', ["Celery", "Django Q"]),
    ],
)
def test_a_list_stands_before_or_after_the_question(typed, names):
    for text in (f"{typed} {QUESTION}", f"{QUESTION} {typed}", f'{QUESTION} {typed} --criteria "a,b" --auto'):
        command = parse(text)
        assert (command.question, list(checked_options(command.flags.options))) == (QUESTION, names)


def test_after_the_question_a_list_needs_no_quotation_marks():
    flags = parse(f"{QUESTION} --options Oracle, SQL Server --criteria cost, ease of use").flags
    assert checked_options(flags.options) == ("Oracle", "SQL Server")
    assert checked_criteria(flags.criteria) == ("cost", "ease of use")


@pytest.mark.parametrize(
    "text",
    [
        f"--options Oracle,SQL Server {QUESTION}",
        f"--options Celery,Django Q,RQ {QUESTION}",
        f"--options Celery, Huey and RQ {QUESTION}",
        f"--options Celery, Huey, and RQ {QUESTION}",
        "--options Celery, Huey, which is best?",
        f'{QUESTION} --options "Celery,Huey" Thanks.',
        f'{QUESTION} --options "Celery,Huey',
    ],
)
def test_a_list_whose_end_is_unclear_starts_nothing(text):
    with pytest.raises(Doubt, match="quotation marks"):
        parse(text)


@pytest.mark.parametrize("text", ["Should we drop --options now?", "Is `x --options a,b` safe?"])
def test_a_question_about_the_flag_stays_whole(text):
    assert parse(text).question == text


def test_in_a_form_each_line_is_one_name():
    assert checked_options(split_names("- Acme, Inc.\r\n\r\n- Beta \n")) == ("Acme, Inc.", "Beta")


@pytest.mark.parametrize(
    ("typed", "problem"),
    [
        ("Celery", "You named 1"),
        ("a,b,c,d,e,f,g,h,i", "You named 9"),
        ("Celery,celery", "“celery” is named twice"),
        ("Celery,**Celery.**", "named twice"),
        ("Zoë,Zoe\u0308", "named twice"),
        ("Celery,,Huey", "Option 2 is empty"),
        ("Celery,Huey,\u200b", "Option 3 is empty"),
        ("Celery,None fits", "a seat can always say that"),
        ("a," + "b" * 76, "longer than 75"),
        (f"{SECRET},{SECRET}", "named twice"),
    ],
)
def test_a_list_that_cannot_work_is_refused_with_its_cause(typed, problem):
    with pytest.raises(Refusal, match=problem) as refused:
        checked_options(split_names(typed))
    assert SECRET[:20] not in str(refused.value)


def test_there_are_at_most_six_criteria():
    assert len(checked_criteria("abcdef")) == 6
    with pytest.raises(Refusal, match="at most 6 criteria"):
        checked_criteria("abcdefg")
