"""`python -m scripts.catalogues update|check [LOCALE...]`. Updating a locale that has no catalogue starts one."""

import argparse
import sys

from babel.messages.catalog import Catalog
from babel.messages.pofile import write_po

from bot.core.i18n import catalogue_locales, catalogue_path
from scripts.catalogues.check import missing, problems, read_catalogue
from scripts.catalogues.extract import extract

HEADER = "# Roundtable's messages, model-translated. See docs/contributing.md to correct them."
MAX_LISTED = 20


def update(locale: str, template: Catalog) -> None:
    path = catalogue_path(locale)
    catalogue = read_catalogue(locale) if path.exists() else _new_catalogue(locale)
    catalogue.update(template, no_fuzzy_matching=True, update_creation_date=False)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        write_po(file, catalogue, width=0, include_lineno=False, ignore_obsolete=True)


def check(locale: str, template: Catalog) -> bool:
    """Whether nothing is broken. A missing message is only listed, because English stands in for it."""
    if not catalogue_path(locale).exists():
        print(f"{locale}: there is no catalogue. `make catalogues ARGS={locale}` starts one.")
        return False
    catalogue = read_catalogue(locale)
    found, lacking = list(problems(catalogue, template)), missing(catalogue, template)
    for message in lacking[:MAX_LISTED]:
        print(f"not translated: {message.id!r} in {message.locations[0][0]}")
    if len(lacking) > MAX_LISTED:
        print(f"not translated: {len(lacking) - MAX_LISTED} more")
    done = len(template) - len(lacking)
    print(*found, f"{locale}: {done} of {len(template)} translated, {len(found)} broken", sep="\n")
    return not found


def _new_catalogue(locale: str) -> Catalog:
    return Catalog(
        locale=locale,
        header_comment=HEADER,
        project="Roundtable",
        version="",
        msgid_bugs_address="none",
        last_translator="none",
        language_team="none",
        fuzzy=False,
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", choices=["update", "check"])
    parser.add_argument("locales", nargs="*", default=catalogue_locales())
    arguments, template = parser.parse_args(), extract()
    if arguments.command == "update":
        for locale in arguments.locales:
            update(locale, template)
    sound = [check(locale, template) for locale in arguments.locales]
    return 0 if all(sound) else 1


if __name__ == "__main__":
    sys.exit(main())
