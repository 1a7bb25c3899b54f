"""Choosing a language, and writing numbers, dates and lists in it."""

import subprocess
import sys
from datetime import date

import pytest

from bot.core.formatting import (
    calendar_day,
    clauses,
    in_quotes,
    integer,
    labelled,
    labels,
    money,
    with_full_stop,
)
from bot.core.i18n import _, in_language, ngettext, untranslated
from bot.engine.create import choose_language
from bot.record.notices import ArchiveFailed, GitTooSlow
from bot.sources.notices import GenericName, PicturesIn
from bot.table.notices import InternalError, NeedsPerson, NoSynthesis
from bot.text.languages import detect_language, is_language, language_name, locale_for

QUESTIONS = {
    "en": [
        "Should we move billing to Postgres?",
        "Should we name the product 月光 or Moonlight?",
        'Should we translate "Sollen wir das mit der Bahn machen" literally?',
        "Add comment system?",
        "Is the Los Angeles data center worth it for La Poste?",
    ],
    "de": [
        "Sollen wir die Abrechnung auf Postgres umstellen?",
        "Sollen wir Kafka oder RabbitMQ für das Event Sourcing nehmen?",
        "Welchen Anbieter empfehlt ihr?",
        "Brauchen wir ein Data Warehouse?",
        "Sollen wir `SELECT * FROM a WHERE b IS NOT NULL` verbieten? https://example.com/is-this-the-way",
    ],
    "es": ["¿Deberíamos migrar la facturación a Postgres?", "¿Qué proveedor elegimos?"],
    "fr": ["Faut-il migrer la facturation vers Postgres ?", "On passe sur Kubernetes ou pas ?"],
    "pt": ["Devemos migrar o faturamento para o Postgres?"],
    "it": ["Dobbiamo migrare la fatturazione a Postgres?"],
    "nl": ["Moeten we de facturering naar Postgres verhuizen?"],
    "ja": ["課金をPostgresに移行すべきですか？", "どのベンダーを選ぶ？"],
    "zh_Hans": ["我们应该把计费系统迁移到 Postgres 吗？", "Kafka 还是 RabbitMQ？", "选哪个供应商？"],
    "zh_Hant": ["我們應該把計費系統遷移到 Postgres 嗎？"],
    # A language without a catalogue is not taken for its neighbour.
    "ru": ["Стоит ли переносить биллинг на Postgres?"],
    "ko": ["결제를 Postgres로 옮겨야 할까요?"],
    "sv": ["Ska vi flytta faktureringen till en ny databas?"],
    "ro": ["Ar trebui să migrăm la Postgres sau nu?"],
    "ca": ["Hem de migrar la facturació a Postgres?"],
    "gl": ["Debemos migrar a facturación a unha nova base de datos?"],
    None: [
        "Kafka vs RabbitMQ?",
        "Postgres or MySQL?",
        "Monorepo pros cons",
        "MIT vs DES vs UN",
        "Adopt Terraform?",
        "Hire contractors?",
        "Client migration plan",
        "Figma, Miro, Asana, Jira",
        "Use 月光?",
        "λ calculus?",
        "Quin proveïdor triem?",
        "",
    ],
}


@pytest.mark.parametrize(
    ("code", "question"), [(code, each) for code in QUESTIONS for each in QUESTIONS[code]]
)
def test_a_language_is_detected_only_when_it_is_sure(code, question):
    assert detect_language(question) == code


@pytest.mark.parametrize(
    ("locale", "names"),
    [
        ("de", ["German", "deutsch", "de", "de-AT", "allemand", "Austrian German"]),
        ("pt_BR", ["Portuguese", "Brazilian Portuguese", "Portuguese (Brazil)", "pt-BR", "português"]),
        ("zh_Hans", ["Chinese", "Mandarin", "中文", "简体中文", "zh-CN", "Simplified Chinese"]),
        ("ja", ["日本語", "ja-JP"]),
        ("es", ["Español", "es-LA"]),
        ("en", ["English", "en-GB", "British English"]),
        (
            None,
            [
                "Traditional Chinese",
                "Chinese (Taiwan)",
                "zh-TW",
                "Swiss German",
                "Klingon",
                "../de",
                "",
                None,
            ],
        ),
    ],
)
def test_a_name_or_a_code_finds_its_catalogue(locale, names):
    assert {name: locale_for(name) for name in names} == dict.fromkeys(names, locale)


@pytest.mark.parametrize(
    "name", ["Deutsch", "Español", "français", "português", "日本語", "中文", "简体中文"]
)
def test_a_language_with_a_catalogue_is_known_by_its_own_name(name):
    assert is_language(name)


def test_the_option_comes_before_the_question_and_the_question_before_the_channel():
    german = QUESTIONS["de"][0]
    assert choose_language("French", german, "Spanish") == ("French", "fr")
    assert choose_language(None, german, "Spanish") == (None, "de")
    assert choose_language(None, QUESTIONS["ru"][0], "Spanish") == (None, None)
    assert choose_language(None, "Kafka vs RabbitMQ?", "Spanish") == ("Spanish", "es")
    assert choose_language(None, "Kafka vs RabbitMQ?", None) == (None, None)


@pytest.mark.parametrize(
    ("locale", "expected"),
    [
        (
            None,
            ["$0.012", "$1,234.50", "12,000", "2027-03-01", "@A, @B and @C", "1,500 in 2.5 by 2027-03-01"],
        ),
        (
            "de",
            ["0,012 $", "1.234,50 $", "12.000", "01.03.2027", "@A, @B und @C", "1.500 in 2,5 by 01.03.2027"],
        ),
        (
            "zh_Hans",
            [
                "US$0.012",
                "US$1,234.50",
                "12,000",
                "2027年3月1日",
                "@A、@B和@C",
                "1,500 in 2.5 by 2027年3月1日",
            ],
        ),
    ],
)
def test_numbers_dates_and_lists_follow_the_language(locale, expected):
    day = date(2027, 3, 1)
    with in_language(locale):
        sentence = _("{size:,} in {seconds:.1f} by {day}").format(size=1500, seconds=2.5, day=day)
        written = [money(0.012), money(1234.5), integer(12000), calendar_day(day), labels("ABC"), sentence]
        with untranslated():
            assert labels("AB") == "@A and @B"
    assert [each.replace("\xa0", " ") for each in written] == expected


def test_a_message_without_a_translation_is_shown_in_english():
    with in_language("ja"):
        assert _("No catalogue has this.") == "No catalogue has this."
        assert ngettext("one gnu", "many gnus", 2) == "many gnus"


def test_english_needs_no_locale_data():
    program = (
        "import sys; from bot.core import formatting, i18n; from bot.engine.create import choose_language\n"
        "with i18n.in_language(choose_language(None, 'Should we do this?', None)[1]):\n"
        "    formatting.money(2), formatting.labels('AB'), formatting.calendar_day('2027-03-01')\n"
        "assert 'babel' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize(
    ("locale", "typed", "name"),
    [
        ("de", "German", "Deutsch"),
        ("de", "allemand", "Deutsch"),
        ("de", "de", "Deutsch"),
        ("ja", "japanese", "日本語"),
        ("pt_BR", "pt-BR", "português (Brasil)"),
        ("pt_BR", "Portuguese (Brazil)", "português (Brasil)"),
        ("zh_Hans", "Mandarin", "中文"),
        ("es", "es-LA", "español"),
        (None, "it", "Italian"),
        (None, "Italienisch", "Italian"),
        (None, "Swiss German", "Swiss German"),
        (None, "Farsi", "Farsi"),
        (None, "Pirate (polite)", "Pirate (polite)"),
        (None, "../de", "../de"),
    ],
)
def test_a_language_is_named_in_the_readers_language(locale, typed, name):
    with in_language(locale):
        assert language_name(typed) == name


@pytest.mark.parametrize(
    ("locale", "expected"),
    [(None, "A: “b”; c."), ("de", "A: „b“; c."), ("fr", "A : « b » ; c."), ("zh_Hans", "A：“b”；c。")],
)
def test_punctuation_follows_the_language(locale, expected):
    with in_language(locale):
        first = labelled("A", in_quotes("b"))
        sentence = with_full_stop(clauses([first, "", "c"]))
    assert sentence.replace("\xa0", " ") == expected


def test_a_cause_inside_a_sentence_loses_its_own_full_stop():
    with in_language("ja"):
        assert "。。" not in str(NoSynthesis(problem=InternalError()))


def test_our_own_words_are_translated_and_those_of_others_are_not():
    too_slow = ArchiveFailed(cause=GitTooSlow(seconds=60), retries=True)
    needs_person = NeedsPerson(name="CI", gate="sources", sources=(GenericName(of="thread"),))
    with in_language("de"):
        assert "Git wurde nicht innerhalb von 60 s fertig" in str(too_slow)
        assert "The log is frozen" in str(ArchiveFailed(cause="The log is frozen", retries=True))
        assert _("A Slack thread") in str(needs_person) and "A Slack thread" not in str(needs_person)
        assert "Slack file" not in str(PicturesIn(document=GenericName(of="slack_file")))
        assert str(PicturesIn(document="plan.pdf")) == "Bilder in plan.pdf"
        assert str(PicturesIn(document="A file")) == "Bilder in A file"  # Someone gave it that name.
