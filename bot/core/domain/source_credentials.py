"""The credential check for a source. In a table, a secret has its label in another cell."""

import re

from bot.core.table_cells import labelled_cells
from bot.core.text.credentials import find_credential

# The labels that a table may use, by the word that the credential check knows for them.
_LABELS = {
    "password": r"pass(?:word|wd|phrase|wort)s?|pwd|(?<![a-z])p(?:w|ass)|kennwort|contraseña|mot de passe",
    "secret": r"secrets?|(?:api|access|account|private|secret|signing)[-_ ]?keys?",
    "token": r"token(?<!page.token)(?<!pagetoken)(?<!next.token)",
}
_ONE_WORD = re.compile(r"\S{8,}")


def find_credential_in_source(text: str) -> str | None:
    """The kind of credential in the text. A labelled cell is judged as if it stood right after its label."""
    assignments = (
        f"{word}: {text[start:end]}"
        for word, label in _LABELS.items()
        for start, end in labelled_cells(text, label)
        if _ONE_WORD.fullmatch(text, start, end)
    )
    return find_credential(text) or find_credential("\n".join(dict.fromkeys(assignments)))
