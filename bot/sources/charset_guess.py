"""Guess the charset of a text that is not Unicode and does not say what it is.

Statistical detectors do well on other scripts, but misread a mostly English file with a few accents. So a
Latin text is tried against real alphabets, and Windows-1252 has the benefit of the doubt.
"""

import re

WESTERN = "cp1252"
SAMPLE_BYTES = 32 * 1024

_WEST = ("àâæçéèêëîïôœùûüÿ", "äöüßé", "áéíñóúü", "àáâãçéêíóôõú", "àèéìíòóù", "åäöé", "æøåé", "áðéíóúýþæö")
_CENTRAL = ("ąćęłńóśźż", "áčďéěíňóřšťúůýž", "áäčďéíĺľňóôŕšťúýž", "áéíóöőúüű", "čćđšž", "ăâîşţ")
_ALPHABETS = {
    WESTERN: _WEST,
    "cp1250": _CENTRAL,
    "iso8859-2": _CENTRAL,
    "cp1254": ("âçğıİöşü",),
    "cp1257": ("ąčęėįšųūž", "āčēģīķļņšūž"),
    "mac-roman": _WEST,
    "cp850": _WEST,
}
_OTHER_SCRIPTS = [
    "cp1251", "koi8_r", "cp866", "cp1253", "cp1255", "cp1256", "cp874",
    "cp932", "euc_jp", "gb18030", "big5", "cp949",
]  # fmt: skip
_BETWEEN_LETTERS = re.compile(r"(?<=[^\W\d_])[^\x00-\x7f](?=[^\W\d_])")
_MAY_JOIN_WORDS = "’‘´–—…·•×°“”«»®™\xa0\xad"


def guess_charset(data: bytes) -> str | None:
    """None if the bytes make sense in no charset."""
    sample = _sample(data)
    fitting = [charset for charset, alphabets in _ALPHABETS.items() if _fits(sample, charset, alphabets)]
    if WESTERN in fitting or not _is_another_script(sample):
        return next((charset for charset in fitting if _is_convincing(sample, charset)), WESTERN)
    from charset_normalizer import from_bytes

    best = from_bytes(sample, cp_isolation=_OTHER_SCRIPTS, preemptive_behaviour=False).best()
    return best.encoding if best else next(iter(fitting), None)


def _sample(data: bytes) -> bytes:
    """Whole lines that hold evidence, wherever in the file they stand."""
    evidence = b"\n".join(line for line in data.splitlines() if not line.isascii())
    if len(evidence) <= SAMPLE_BYTES:
        return evidence
    return evidence[:SAMPLE_BYTES].rpartition(b"\n")[0] or evidence


def _fits(sample: bytes, charset: str, alphabets: tuple[str, ...]) -> bool:
    """Whether this reading gives well-formed words in one language's letters."""
    text = sample.decode(charset, "replace")
    if re.search(r"[\x80-\x9f\ufffd]", text):
        return False
    if any(not (char.isalpha() or char in _MAY_JOIN_WORDS) for char in _BETWEEN_LETTERS.findall(text)):
        return False
    if any(char.isupper() for char in re.findall(r"(?<=[a-z])[^\x00-\x7f]", text)):
        return False
    letters = _accented(text)
    return any(letters <= set(alphabet + alphabet.upper()) for alphabet in alphabets)


def _is_convincing(sample: bytes, charset: str) -> bool:
    """One odd letter is more likely a foreign name in Windows-1252 than proof of another charset."""
    if charset == WESTERN:
        return True
    western = sample.decode(WESTERN, "replace")
    return len(_accented(sample.decode(charset, "replace")) - _accented(western)) >= 2


def _accented(text: str) -> set[str]:
    return {char for char in set(text) if char.isalpha() and not char.isascii() and char not in "µºª"}


def _is_another_script(sample: bytes) -> bool:
    """Accents stand alone or in pairs; other scripts make whole words of high bytes."""
    runs = [len(run) for run in re.findall(rb"[\x80-\xff]+", sample)]
    in_words = sum(length for length in runs if length > 2)
    shift_jis_kana = re.search(rb"(?:[\x82\x83][\x40-\xf1]){3}", sample)
    return in_words * 2 > sum(runs) or bool(shift_jis_kana)
