"""Telling what is probably not meant as a question, so that it starts no paid roundtable.

That is a greeting or a word of thanks, another app's command, or words that point at messages which no seat would get.
"""

import re
from unicodedata import east_asian_width

MIN_STATEMENT_LETTERS = 25
LETTERS_IN_A_WIDE_CHARACTER = 3  # Chinese, Japanese and Korean say more with each.
MAX_PLEASANTRY_CHARS = 120
MAX_POINTING_CHARS = 300  # A longer question probably holds what it points at.

_LIKELY_COMMAND = re.compile(
    r"spend|spending|costs?|usage|budget|limits|status|stats|info|about|version|ping|test|commands|options|flags|\?"
    r"|config|configure|settings|setup|doctor|export|history|home|ls|search|decisions|seat|models|roles"
    r"|new|start|ask|stop|cancel|delete|retry|reopen|reveal|synthesi[sz]e|summary"
    r"|(?:add|remove|delete|enable|disable|set|change) (?:a |the )?(?:seats?|models?|host)(?: [^\s?]+)?"
    r"|(?:list|show|help) (?:seats|models|roles|options|flags|commands|all|open|decisions|roundtables|spend|status)"
)

_POINTER = re.compile(
    r"\babove(?:[.,;:?!]|$)|\bthe above\b(?![ -]average)"
    r"|\b(?:discussion|conversation|thread|messages?|posts?|plan|proposal|idea|options|said|wrote|discussed) above\b"
    r"|\b(?:this|previous|preceding|last) (?:discussion|conversation|thread|messages?)\b(?! (?:pool|queue|bus|broker))"
    r"|\b(?:obige[nrs]?|oben (?:genannt|besprochen)\w*|diskussion oben|ci-dessus|de arriba|discussão acima)\b"
    r"|上記|上面的|以上讨论",
    re.IGNORECASE,
)

_EMOJI = re.compile(r":[\w+-]+:")
_PLEASANTRY = (
    r"hi+|hey+|hello+|hiya|howdy|yo|good (?:morning|afternoon|evening|night)|morning|bye|goodbye|cheers"
    r"|(?:many )?thanks?|thx|ty|ok(?:ay)?|great|cool|nice|perfect|awesome|got it|sounds good|never ?mind|sorry|lol"
    r"|how are you|how s it going|what s up|(?:who|what) are you|are you there|what (?:can|do) you do"
    r"|how does (?:this|it) work|(?:can you )?help(?: me)?|test(?:ing)?|yes|no"
    r"|hallo|moin|guten (?:morgen|tag|abend)|danke|vielen dank|wie geht(?:s| s| es)|wer bist du|was kannst du"
    r"|hola|buen[oa]s (?:días|tardes)|(?:muchas )?gracias|qué tal|c[óo]mo est[áa]s?|quién eres"
    r"|bonjour|bonsoir|salut|merci|(?:comment )?ça va|comment (?:vas tu|allez vous)|qui es tu"
    r"|olá|oi|bom dia|boa tarde|(?:muito )?obrigad[oa]|tudo bem|como vai|ciao|grazie|come stai"
    r"|こんにちは|こんばんは|おはよう\w*|ありがとう\w*|お?元気(?:ですか)?|[你您]好吗?|在吗|你是谁|谢谢你?"
    r"|안녕하세요|감사합니다|привет|спасибо|как дела"
)
_FILLER = (
    r"(?:any(?:one|body) )?t?here|all|you|again|today|doing|a lot|(?:so|very) much|please|bot|roundtable"
    r"|schön|dir|ihnen|beaucoup|você"
)
_THANKS = re.compile(
    r"\b(?:thank|dank|bedankt|gracias|merci\b|obrigad|grazie|dzięk|teşekkür|спасибо|дяку)|ありがと|谢谢|感谢|감사합|고맙"
)
_ONLY_PLEASANTRIES = re.compile(rf"(?:(?:{_PLEASANTRY}|{_FILLER}) )*")
_OPENING_PLEASANTRY = re.compile(rf"(?:{_PLEASANTRY}) ")


def is_likely_command(text: str) -> bool:
    """Whether the whole text is a command that other apps have, such as `status`."""
    return bool(_LIKELY_COMMAND.fullmatch(" ".join(text.lower().split())))


def points_at_the_channel(question: str) -> bool:
    """Whether a short question is about earlier messages, as in "Is the plan above sound?"."""
    return len(question) <= MAX_POINTING_CHARS and "\n" not in question and bool(_POINTER.search(question))


def is_small_talk(text: str) -> bool:
    """Whether a text is nothing but greetings, thanks and emoji."""
    return len(text) <= MAX_PLEASANTRY_CHARS and bool(_ONLY_PLEASANTRIES.fullmatch(_words(text)))


def may_be_small_talk(text: str) -> bool:
    """Whether a text asks nothing, and is very short, opens with a pleasantry or gives thanks."""
    if re.search("[?？؟]", text) or len(text) > MAX_PLEASANTRY_CHARS:
        return False
    words = _words(text)
    letters = sum(LETTERS_IN_A_WIDE_CHARACTER if east_asian_width(each) == "W" else 1 for each in words)
    return letters < MIN_STATEMENT_LETTERS or bool(_OPENING_PLEASANTRY.match(words) or _THANKS.search(words))


def _words(text: str) -> str:
    """The words in lower case, with a space after each."""
    return "".join(f"{word} " for word in re.findall(r"\w+", _EMOJI.sub(" ", text.lower())))
