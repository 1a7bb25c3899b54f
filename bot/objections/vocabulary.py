"""The words with which a seat titles its objections, calls one blocking, says that it has none, or withdraws one.

The seats are asked for the English labels whatever their language, but many translate them.
"""

import regex

from bot.text.unicode_pattern import UnicodePattern

_OBJECTIONS = r"""(?: objections? | einw[aä]nde? | objeci[oó]n(?:es)? | objeç(?:ão|ões) | obiezion[ei] | bezwaren
    | zastrzeżenia | возражени[яей] | заперечення | itirazlar | invändningar | (?:ال)?اعتراضات | आपत्तियाँ
    | [异異][议議] | 反[对對]意[见見] | 異論 | 反論 | 이의(?:\s?제기)? | 반대\s?의견 )"""
_BLOCKING = r"""(?: block(?:ing|ers?) | blockierende?r? | bloquante?s? | bloqueantes? | bloqueador(?:es)? | bloccant[ei]
    | blokkerend | blokujące | блокирующ\w+ | 阻[塞断斷]性?项? | ブロッキング | 차단 )"""
_NOT_BLOCKING = rf"(?: (?:non|not|nicht|no|não|niet|nie|не|非|ノン|비)(?:\sa)?[-‐‑–\s]?{_BLOCKING} )"
_LESSER = r"(?: minor | smaller | lesser | secondary | others? | further | additional | also | nits? )"
_POINTS = rf"(?: {_OBJECTIONS} | issues? | concerns? | points? | items? | problems? | risks? | ones )"
_QUALIFIER = rf"""(?: {_NOT_BLOCKING} | {_BLOCKING} | {_LESSER} | my | our | the | key | main | major | top | new | open
    | remaining | outstanding | closing | final | specific | critical | serious | potential | updated | list\sof
    | summary\sof | two | three | four | five | \d | meine | neue | weitere | mes | mis | minhas | nouvelles | nuevas
    | principa(?:les|is) | мои | основные | 主要 | 主な | 주요 )"""
_NONE = r"(?:I\s(?:have|see)\s|there\sare\s)?(?:none|nothing|no|keine?|aucune?|ninguna?|nenhuma?|nessuna|geen|нет)"
_POSITION = r"""(?:\w+\s)? (?: verdict | recommendation | answer | choice | conclusion | mind | view | opinion | position
    | assessment | stance | vote | judge?ment | thinking | advice )\b"""
_SIGNS = r"[\s*_`\p{So}\ufe0f]*+"  # Emphasis and emoji.
_SEVERITY = rf"(?: (?P<no>{_NOT_BLOCKING}) | {_BLOCKING} ) (?:\s{_POINTS})? (?:\s\#?\d{{1,2}})?"
_NUMBERS = r"(?:objections?\s(?:no\.\s?)?|(?=\#|\d+[:：]))(?P<numbers>\#?\d{1,5}(?:(?:,\s?|,?\s(?:and|&)\s)\#?\d{1,5})*+)"
_SEPARATOR = r"[\s:：.,;()—–-]*+"


def _pattern(source: str) -> UnicodePattern:
    return UnicodePattern(source, regex.VERBOSE | regex.IGNORECASE)


# These are matched against the words of a title, without its markup, number and colon.
LIST_TITLE = _pattern(
    rf"""
    (?:I\shave\s)? (?:{_QUALIFIER}\s?){{0,3}} (?:\w+\s?(?:and|&|/|und|et|y)\s?)? {_OBJECTIONS}
        (?! .*\b(?:of|by|from)\sseat\s\w\b )
        (?! .*\b(?:withdr[ae]w|resolved|addressed|answered|rebutt|dismiss|considered|handling|fixed$) )
        (?:\W.*)?
  | must[-\s]fix(?:es|\s{_POINTS})? | required\schanges | blockers | (?:{_NOT_BLOCKING}|blocking)\s{_POINTS}
  | (?: why\snot | what(?:\sis|['’]s)\swrong\swith | (?:{_POINTS}|flaws|weaknesses)\s(?:with|in|of) )
        \s(?:the|this)\s(?:draft|proposal|plan|design|document)\??
    """
)
BARE_LIST_TITLE = _pattern(rf"(?:{_QUALIFIER}\s?){{0,3}} {_OBJECTIONS}")  # With no remark after it.
LESSER_TITLE = _pattern(rf"{_LESSER}(?:\s{_LESSER})?(?:\s{_POINTS})?|should[-\s]fix|nice[-\s]to[-\s]have")
WITHDRAWN_TITLE = _pattern(rf"(?:{_OBJECTIONS}\s(?:I\s)?)?withdraw(?:n|als?)?(?:\s{_OBJECTIONS})?")
SEVERITY = _pattern(rf"(?:{_OBJECTIONS}\W{{1,3}})?{_SEVERITY}\W?")
# Another seat's words follow it.
REPORTING_TITLE = _pattern(
    r"(?:from\s)?seat\s\w(?:\s(?:wrote|writes|said|says|listed|lists|raised)|['’]s\s(?:objections?|list))"
    r"| objections?\s(?:raised\s)?(?:of|by|from)\sseat\s\w"
)
# What follows the list in an answer.
WHAT_WOULD_CHANGE = _pattern(
    rf"""
    (?:what|this|evidence|things)\b.{{0,30}}\bchange\s(?:(?:my|the|this)\s{_POSITION}|this\W*$)
  | I(?:\swould|['’]d)\s (?! change\s(?:my|the|its|their|your|how)\s(?!{_POSITION}) )
        (?:change|switch|reconsider)\b(?:\smy\s{_POSITION}|.*\b(?:if|when|once)\b|\W*$)
  | my\sverdict\s(?:would|changes) | was\s.{{0,30}}ändern | ce\squi\s.{{0,20}}chang
  | (?:lo\s|o\s)?qu[eé]\s.{{0,20}}(?:cambia|muda)
    """
)
OTHER_LABEL = _pattern(
    r"""
    (?: assumptions? | sources? | references | next\ssteps? | questions\sfor\s[\w\s]{1,20} | choice | strengths
      | suggestions | alternatives(?:\sconsidered)? ) \s? (?:[:：]|$)
    """
)
# Those of the other labels that may also say what an objection is about.
SUBJECT_LABEL = _pattern(r"assumptions? | alternatives(?:\sconsidered)?")

# These are matched against a line as it was written.
MARKER = _pattern(
    rf"""
    \s*+(?:[•●▪‣・–—]|\*(?=\s)|\[[\sx]\])\s?
  | {_SIGNS} (?: [-+]\s | \(?(?:\d{{1,3}}|(?-i:[a-h]))\)\s | \d{{1,3}}(?:\.(?=[\s*_])|[、．）])
               | objection\s\#?\d{{1,3}}(?:{_SIGNS}[:.—–]|(?=\s\()) )
    """
)
OPENING_SEVERITY = _pattern(
    rf"""
    {_SIGNS} (?: (?:severity|priority){_SIGNS}:{_SIGNS}{_SEVERITY}\b[.*_]*+
               | [\[(【]{_SIGNS}{_SEVERITY}:?{_SIGNS}[\])】]{_SIGNS}[:：—–-]?
               # Without a sign after it, the word may begin a sentence, as in "Blocking calls stall the loop".
               | {_SEVERITY}{_SIGNS}(?:[:：—–]|[-.!]{_SIGNS}(?<=\s)|\.?{_SIGNS}$|(?=\([^()]{{1,60}}\){_SIGNS}[:：]))
               | {_SEVERITY}(?:\*\*|__|`)(?=\s(?-i:\P{{Ll}})) )
    """
)

# These are matched against the words of an item.
CALLED_BLOCKING = _pattern(
    rf"""
    \[{_BLOCKING}\] | [(（【]{_BLOCKING}[)）】](?!\s(?-i:\p{{Ll}})) | ^[^:]{{0,20}}[\])/,\d]\s?{_BLOCKING}:
  | (?:[.:;—–]|\s-)\s?{_BLOCKING}(?:[.;]|$|:\s(?!(?:no|none|false|\W)(?:[.;]|$)))
  | ^{_BLOCKING}(?:,|\s(?:for|if|unless|until|because)\s) | ^(?-i:BLOCKING)\s(?!I/O)
  | \bthis\s(?:one\s)?is\s(?:a\s)?{_BLOCKING}(?:\s{_POINTS})?(?:[.;]|$)
  | \b{_BLOCKING}\?:\s(?:yes|ja|oui|s[ií]m?|true|[✅✔✓])
    """
)
# "None." may go on to say why. Whatever follows "None blocking." is likely to be a lesser objection.
NOTHING = _pattern(
    rf"""
    \W*+ (?: (?: {_NONE}\s(?:new\s|further\s|additional\s)?{_OBJECTIONS}(?:\sto\s[^.;,]*)? | (?!no\b){_NONE}(?:\snew)? )
             (?:\s?[.!。;,—–]|\s-|\s\((?!of\b))
             (?!.*\b(?:but|however|though|although|except|apart|only|aber|mais|pero)\b)
           | (?: {_NONE} (?:\s(?:{_QUALIFIER}|{_POINTS}|significant|substantive|material|noted|identified|found
                               |at\sthis\s\w+|to\s(?:add|raise|report|object\sto)|worth\s\w+))*+
               | (?:none|{_NONE}\s(?:[\w-]+\s){{0,3}}(?:objections?|blockers?))(?:\s(?:that|beyond|from|to)\s[^.;,]*)?
               | (?:none|neither)\sof\s(?:these|them|the\sabove)\s(?:is|are)\s(?:a\s)?{_BLOCKING}
               | n/a | withdraw\w*:\snone
               | {_OBJECTIONS}\sнет | (?:[无無]|没有|(?:特に)?なし|ありません|없음|없습니다){_OBJECTIONS}? )? \W*$ )
    """
)
NONE_AT_ALL = _pattern(rf"{_NONE}(?:\s{_OBJECTIONS})?\W*")  # Unlike "None beyond the above".
INTRODUCTION = _pattern(
    rf"(?=.{{0,200}}$)[^.:]*\b(?:{_OBJECTIONS}|problems|issues|concerns|these|the\sfollowing|below)\b[^:]*[:：]?$"
)
WITHDRAWAL = _pattern(
    rf"""
    (?: (?:I\s(?:now\s|also\s|hereby\s|am\s)?)?withdraw(?:n|ing|al)?:?\s(?:my\s)?{_NUMBERS}
      | {_NUMBERS}{_SEPARATOR}(?:is\s|are\s)?withdrawn )
    (?![\w%?]|[.,]\d) {_SEPARATOR}
    (?! (?:only\s)?(?:if|once|when|unless|provided|as\ssoon|partly|partially|in\spart)\b | no[.,] ) (?P<reason>.*)
    """
)
# A remark on an objection that the seat was given by its number, and not a new one.
REFERENCE = _pattern(
    rf"""
    (?: {_NUMBERS} | my\s(?:earlier|previous|open)\sobjections?(?:\s\(?\#[\#\d,\s]++\)?)? ) {_SEPARATOR}
    (?:is\s|are\s)? (?:still\s)? (?:stands?|remains?|holds?|open|unchanged|fixed) \s? (?:[:.,;(—–-]|open|$)
    """
)
