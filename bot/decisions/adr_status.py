"""What the status of an ADR means, however its authors word it."""

import re
from typing import Literal

from bot.text.words import words_in

AdrStatus = Literal["accepted", "proposed", "rejected", "deprecated", "superseded", "unknown"]

# In English, and in each language that has a catalogue.
# The patterns are for folded text, which has no capitals, accents or punctuation.
_WORDS: dict[AdrStatus, str] = {
    "accepted": (
        r"\b(accepted|approved|adopted|decided|agreed|active|final|((partially|partly) )?implemented"
        r"|akzeptiert|angenommen|genehmigt|beschlossen|entschieden|umgesetzt"
        r"|(accepte|approuve|adopte|valide|decide)e?|(aceptad|aprobad|adoptad|aceit|aprovad|adotad)[oa])\b"
        r"|已?(承認|採用|採択|決定|受理|接受|通过|批准|采纳|采用)"
    ),
    "proposed": (
        r"\b(proposed|proposal|draft|pending|open|wip|review|discussion|vorgeschlagen|vorschlag|entwurf|offen"
        r"|proposee?|proposition|brouillon|propuest[oa]|borrador|pendiente|propost[oa]|rascunho|pendente)\b"
        r"|提案|下書|検討|提议|草稿|草案"
    ),
    "rejected": (
        r"\b(rejected|declined|abandoned|withdrawn|cancell?ed|abgelehnt|verworfen|zuruckgezogen"
        r"|(rejete|refuse|abandonne)e?|(rechazad|descartad|rejeitad|recusad)[oa])\b"
        r"|却下|否決|棄却|不採用|拒绝|否决|驳回"
    ),
    "deprecated": (
        r"\b(deprecated|obsoleted?|retired|reverted|reversed|revoked|rolled back|veraltet|uberholt|aufgehoben"
        r"|(deprecie|annule|revoque)e?|caduc|caduque"
        r"|(obsolet|deprecad|depreciad|descontinuad|revertid|revocad|revogad)[oa])\b|非推奨|廃止|弃用|废弃|废止"
    ),
    "superseded": (
        r"\b(super[sc]eded|replaced|ersetzt|abgelost|remplacee?|(reemplazad|sustituid|substituid|superad)[oa])\b"
        r"|置換|置 き 換|取代|替代"
    ),
}
_SUCCESSOR = re.compile(rf"(?:{_WORDS['superseded']}) (by|durch|von|par|por|pel[oa])\b")
# What follows these words is the title of another ADR, which says nothing about this one.
_REFERENCE = re.compile(r"\b(super[sc]edes|replaces|amends|amended by|extends|see|ersetzt adr|remplace l)\b")
_DOUBT = re.compile(
    r"\b(not|never|no|if|unless|until|but|later|then|nicht|aber|spater|inzwischen|non|pas|ne|mais|puis"
    r"|pero|luego|despues|nao|mas|depois)\b|[未待非](?!推奨)|不(?!採用)|依頼|申請"
)
# Japanese and Chinese put "not", "pending" or "called off" after the word, so only these endings may follow it.
_PLAINLY_ACCEPTED = re.compile(
    rf"(?:{_WORDS['accepted']})"
    r"((?<=[a-z])|(済( み)?| された| されました| する| しました)?(?! ?[\u3040-\u30ff\u4e00-\u9fff]))"
)
_IN_PART = re.compile(
    rf"\b(partly|partially|teilweise|partiellement|parcialmente) (?:{_WORDS['superseded']})"
)
# What is struck out or left unticked does not count, nor do ticks, emoji codes and the units in a date.
_NOT_SAID = re.compile(
    r"~~.*?~~|<(s|del|strike)>.*?</\1>|(\[ \]|☐)[^\[☐☑☒✅]*|\[[xX]\]|:[a-z_]+:|(?<=\d)\s?[年月日]"
)


def status_of(text: str) -> AdrStatus:
    """In any doubt it is unknown. It is accepted only if it opens by saying so, and says nothing else."""
    words = _words(text)
    own_words = _SUCCESSOR.split(_REFERENCE.split(words)[0])[0]
    named = statuses_in(own_words)
    if _DOUBT.search(own_words) or _IN_PART.search(words):
        return "unknown"
    if _SUCCESSOR.search(words):
        return "superseded" if len(named) < 2 else "unknown"
    if named == {"accepted"}:
        return "accepted" if _PLAINLY_ACCEPTED.match(words) and "?" not in text else "unknown"
    if named in ({"accepted", "deprecated"}, {"accepted", "superseded"}):
        named.remove("accepted")
    return named.pop() if len(named) == 1 else "unknown"


def statuses_in(text: str) -> set[AdrStatus]:
    """Every status that a text names. A template names several."""
    words = _words(text).replace("不採用", "却下")  # The word for "rejected" holds the one for "adopted".
    return {status for status, pattern in _WORDS.items() if re.search(pattern, words)}


def names_successor(text: str) -> bool:
    """Whether a text opens like "Superseded by" or "This decision is superseded by"."""
    return bool(
        _SUCCESSOR.match(
            re.sub(r"^(\w+ )?this (adr|decision|record)( \w+){1,2}? (?=super|repl)", "", _words(text))
        )
    )


def _words(text: str) -> str:
    return " ".join(word for word in words_in(_NOT_SAID.sub(" ", text)) if not word.isdigit())
