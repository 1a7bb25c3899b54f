"""Which language a question is in, if that is sure."""

from functools import cache
from typing import TYPE_CHECKING

import regex

from bot.core.text.unicode_pattern import UnicodePattern

if TYPE_CHECKING:
    from py3langid.langid import LanguageIdentifier

MAX_CHARS = 2000
MIN_PROBABILITY = 0.6

# Languages without a catalogue stay among the choices, or Catalan would be taken for Spanish. These do not, nor do
# the dialects, whose codes have three letters: they are rarely written, and cast doubt on every short question.
_RARELY_WRITTEN = {"an", "br", "eo", "fy", "la", "oc", "vo", "wa"}
_NOT_THE_ASKERS = UnicodePattern(
    r"```.*?```|`[^`]*`|\"[^\"]*\"|[“„][^“”]*[“”]|「[^」]*」|\w+://\S+|[@#][\w.-]+", regex.S
)
# One short word in another script, in a question that is otherwise plain ASCII, is a name.
_LONE_NAME = UnicodePattern(r"^(\p{ASCII}*+)[^\p{Latin}\p{ASCII}]{1,4}(\p{ASCII}++)$")


def detect_language(question: str) -> str | None:
    """A code such as "de" or "zh_Hant", or None if there is any doubt."""
    text = _NOT_THE_ASKERS.sub(" ", question[:MAX_CHARS])
    code, probability = language_model().classify(_LONE_NAME.sub(r"\1\2", text).strip())
    if probability < MIN_PROBABILITY:
        return None
    if code == "zh":  # The model does not tell the two scripts apart.
        simplified, traditional = (len(text.encode(charset, "ignore")) for charset in ("gb2312", "big5"))
        return "zh_Hans" if simplified >= traditional else "zh_Hant"
    return str(code)


@cache
def language_model() -> "LanguageIdentifier":
    """The first call takes most of a second, so it belongs in a thread."""
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    model = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    model.set_languages([code for code in model.labels if len(code) == 2 and code not in _RARELY_WRITTEN])
    return model
