"""No translation has a broken placeholder or broken markup, or passes one of Slack's limits."""

import pytest
from babel.messages.catalog import Catalog

from bot.core.i18n import catalogue_locales
from scripts.catalogues.__main__ import check
from scripts.catalogues.check import faults, problems, read_catalogue
from scripts.catalogues.extract import extract


@pytest.fixture(scope="module")
def template():
    return extract()


def test_every_catalogue_is_sound(template):
    assert {"de", "es", "fr", "ja", "pt_BR", "zh_Hans"} <= set(catalogue_locales())
    found = {locale: list(problems(read_catalogue(locale), template)) for locale in catalogue_locales()}
    assert not any(found.values()), found


@pytest.mark.parametrize(
    ("english", "translation", "fault"),
    [
        ("Round {round} is in.", "Runde {runde} ist da.", "placeholders"),
        ("Round {round} is in.", "Die Runde ist da.", "placeholders"),
        ("Round {round} is in.", "Runde {round ist da.", "brace"),
        ("Round {round} is in.", "Runde {round.__class__} ist da.", "placeholders"),
        ("Round {round} is in.", "<!channel> Runde {round} ist da.", "markup"),
        ("*Decision* · recorded by {name}", "*Entscheidung · von {name}", "markup"),
        ("*Decision* · recorded by {name}", "{name}记录的*决定*", "bold"),
        ("To send them anyway, add {flags}.", "Mit --trotzdem und {flags} senden.", "option"),
        ("Record outcome", "Das Ergebnis jetzt festhalten", "at most 24"),
        ("Delete", "Diesen Roundtable für immer und ewig löschen", "at most 30"),
    ],
)
def test_a_broken_translation_is_caught(template, english, translation, fault):
    (found,) = faults(template[english], translation)
    assert fault in found


def test_a_message_that_a_catalogue_lacks_is_named_and_fails_nothing(capsys):
    source = Catalog()
    for message in ("Stop", "A gnu has joined."):
        source.add(message, locations=[("bot/gnus.py", 0)])

    assert check("de", source)
    assert capsys.readouterr().out == (
        "not translated: 'A gnu has joined.' in bot/gnus.py\nde: 1 of 2 translated, 0 broken\n"
    )
    assert not check("tlh", source)
    assert "there is no catalogue" in capsys.readouterr().out
