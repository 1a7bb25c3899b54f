import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.text.plain_text import hide_markup, one_line
from bot.text.quotes import locate


def found(quotation, answer):
    span = locate(quotation, answer)
    return span and one_line(hide_markup(answer)[slice(*span)])


@pytest.mark.parametrize(
    ("quotation", "answer", "words"),
    [
        ("use postgres for now", "I would **use  Postgres**,\nfor now.", "use Postgres, for now"),
        ("“read the docs first”", "So read [the docs](https://a.example/x) first.", "read the docs first"),
        ("read [the docs](https://b.example) first", "So read the _docs_ first.", "read the docs first"),
        ("it's well known here", "It’s well-known here.", "It’s well-known here"),
        ("call __init__ only once", "Call `__init__` only once.", "Call __init__ only once"),
        ("back up, then migrate", "1. Back up\r\n2. Then migrate", "Back up Then migrate"),
        ("wait for the fix", "> Wait for\n> the fix", "Wait for the fix"),
        ("R&D pays for it", "R&amp;D pays for it", "R&D pays for it"),
        ("costs $1000 a month", "It costs $1,000 a month.", "costs $1,000 a month"),
        ("takes 10-20 ms", "It takes 10–20 ms.", "takes 10–20 ms"),
        ("retry the call twice", "Retry the call (twice).", "Retry the call (twice"),
        ("retries = max_retries + 1", "```py\nretries = max_retries + 1\n```", "retries = max_retries + 1"),
        ("die STRASSE ist grün", "Die Straße ist gru\u0308n.", "Die Straße ist gru\u0308n"),
        ("ЛУЧШЕ ВЗЯТЬ Postgres", "Думаю, лучше взять Postgres.", "лучше взять Postgres"),
        ("应该使用postgres,因为", "我们**应该使用 Postgres，**因为它稳定。", "应该使用 Postgres，因为"),
        ("هذا هو الحل", "أظن أن هَذَا هو الحل الأفضل", "هَذَا هو الحل"),
        ("यह सही तरीका", "हाँ, यह सही तरीका है।", "यह सही तरीका"),
        ("Use Postgres", "Use Postgres until it hurts.", "Use Postgres"),
        ("No.", "No. It would lose data.", "No"),
        ("no", "There is no time.\n\n**Verdict:** No.", "No"),
        ("可以", "可以。但是要小心。", "可以"),
        ("👍", "👍\n", "👍"),
        ("The cache … is safe", "The cache, once warm, is safe.", "The cache, once warm, is safe"),
        ("...worth the cost...", "It is worth the cost today.", "worth the cost"),
    ],
)
def test_a_quotation_is_found_however_it_is_typed(quotation, answer, words):
    assert found(quotation, answer) == words


@pytest.mark.parametrize(
    ("quotation", "answer"),
    [
        ("we should use MySQL", "We should use Postgres."),
        ("", "Anything."),
        ("...", "Wait... what?"),
        ("it is", "I think it is fine."),
        ("No", "No team would do that."),
        ("数据", "这个数据库很稳定。"),
        ("safe to ship", "It is unsafe to ship."),
        ("safe to ship", "It is un**safe** to ship."),
        ("safe to ship", "It is **not** safe to ship."),
        ("safe to ship", "It isn’t safe to ship."),
        ("适合这个项目", "它不适合这个项目。"),
        ("безопасно для нас", "Это небезопасно для нас."),
        ("I think we can", "I think we can't."),
        ("blocking calls are fine", "Non-blocking calls are fine."),
        ("write it in C", "Write it in C++."),
        ("takes 15 seconds", "It takes 1.5 seconds."),
        ("takes 15 seconds", "It takes 1,5 seconds."),
        ("takes 15 seconds", "It takes 1-5 seconds."),
        ("takes 5 seconds", "It takes .5 seconds."),
        ("it costs 5xy dollars", "It costs 5*x*y dollars."),
        ("it takes about 1", "It takes about 1.5 seconds."),
        ("margin is 5 points", "The margin is -5 points."),
        ("5 points of margin", "Expect −5 points of margin."),
        ("about 102 rows", "Expect about 10² rows."),
        ("keep latency > 5 ms", "Keep latency < 5 ms."),
        ("it costs €5 monthly", "It costs $5 monthly."),
        ("we should ... ship today", "We should not ship today."),
        ("we [...] ship today", "We shouldn't ship today."),
        ("我们应该…今天发布", "我们应该不要今天发布。"),
        ("Postgres is ... too slow", "Postgres is fine. Mongo is too slow."),
        ("Postgres is ... too slow", "Postgres is " + "very " * 30 + "too slow."),
        ("too slow ... Postgres is", "Postgres is too slow."),
        ("ship it right now", "See [this](https://a.example/ship/it/right/now)."),
    ],
)
def test_what_the_answer_does_not_say_is_not_found(quotation, answer):
    assert locate(quotation, answer) is None


def test_the_span_is_in_the_original_even_at_the_end_of_a_long_answer():
    answer = "## Ünïcode ﬁller 😀\r\n\r\nMore **words** here.\r\n\r\n" * 900 + "So keep the monolith."
    start, end = locate("keep the monolith", answer)
    assert answer[start:end] == "keep the monolith"


WORDS = st.lists(st.sampled_from(["cache", "Straße", "быстро", "قاعدة", "1.5", "x2"]), min_size=3, max_size=9)


@given(WORDS, WORDS, st.sampled_from(["{}", "**{}**", "`{}`", "[{}](https://a.example)", "{},"]))
def test_any_run_of_words_is_found_through_its_markup(before, words, markup):
    answer = " ".join([*before, *map(markup.format, words), "end"])
    assert found(" ".join(words).upper(), answer).replace(",", "") == " ".join(words)


@given(st.text("ab1 .-*`[]()\n\r#>|…中", max_size=12), st.text("ab1 .-*`[]()\n\r#>|…中", max_size=40))
def test_a_span_always_lies_in_the_answer(quotation, rest):
    answer = rest + quotation
    start, end = locate(quotation, answer) or (0, 0)
    assert 0 <= start <= end <= len(answer)
