"""No translation has a broken placeholder or broken markup, or passes one of Slack's limits."""

import pytest

from bot.core.i18n import catalogue_locales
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
