"""Telling a greeting or a word of thanks from a question, so that it starts no paid roundtable."""

import re

MIN_STATEMENT_BYTES = 25  # Bytes, since a script with wider characters says more with each.
MAX_PLEASANTRY_CHARS = 120

_EMOJI = re.compile(r":[\w+-]+:")
_PLEASANTRY = (
    r"hi+|hey+|hello+|hiya|howdy|yo|good (?:morning|afternoon|evening|night)|morning|bye|goodbye|cheers"
    r"|(?:many )?thanks?|thx|ty|ok(?:ay)?|great|cool|nice|perfect|awesome|got it|sounds good|never ?mind|sorry|lol"
    r"|how are you|how s it going|what s up|(?:who|what) are you|are you there|what (?:can|do) you do"
    r"|how does (?:this|it) work|(?:can you )?help(?: me)?|test(?:ing)?|yes|no"
    r"|hallo|moin|guten (?:morgen|tag|abend)|danke|vielen dank|wie geht (?:s|es)"
    r"|hola|buenos días|(?:muchas )?gracias|qué tal"
    r"|bonjour|salut|merci|ça va|olá|oi|bom dia|(?:muito )?obrigad[oa]|tudo bem"
    r"|こんにちは|おはよう\w*|ありがとう\w*|你好吗?|谢谢你?|안녕하세요|감사합니다|привет|спасибо"
)
_FILLER = r"there|all|you|again|today|a lot|(?:so|very) much|please|bot|roundtable|schön|beaucoup"
_ONLY_PLEASANTRIES = re.compile(rf"(?:(?:{_PLEASANTRY}|{_FILLER}) )*")
_OPENING_PLEASANTRY = re.compile(rf"(?:{_PLEASANTRY}) ")


def is_small_talk(text: str) -> bool:
    """Whether a text is nothing but greetings, thanks and emoji."""
    return len(text) <= MAX_PLEASANTRY_CHARS and bool(_ONLY_PLEASANTRIES.fullmatch(_words(text)))


def may_be_small_talk(text: str) -> bool:
    """Whether a text asks nothing, and is very short or opens with a pleasantry. This needs no list of languages."""
    if re.search("[?？؟]", text) or len(text) > MAX_PLEASANTRY_CHARS:
        return False
    words = _words(text)
    return len(words.encode()) < MIN_STATEMENT_BYTES or bool(_OPENING_PLEASANTRY.match(words))


def _words(text: str) -> str:
    """The words in lower case, with a space after each."""
    return "".join(f"{word} " for word in re.findall(r"\w+", _EMOJI.sub(" ", text.lower())))
