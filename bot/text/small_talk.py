"""Telling a greeting or a word of thanks from a question, so that it starts no paid roundtable."""

import re
from unicodedata import east_asian_width

MIN_STATEMENT_LETTERS = 25
LETTERS_IN_A_WIDE_CHARACTER = 3  # Chinese, Japanese and Korean say more with each.
MAX_PLEASANTRY_CHARS = 120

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
