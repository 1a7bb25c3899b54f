"""Spotting text that looks like a credential, before it is posted, logged or sent to a model.

Time is linear in the text: each pattern starts at a fixed cue, and an unbounded repeat either ends its pattern
or cannot contain that cue's start.
"""

import re
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

from bot.core.i18n import N_

MAX_LABEL_CHARS = 60

Span = tuple[int, int]

_DELIMITERS = "|\t;,"
_DECORATION = " \r\"'`*~"

REDACTED = "[redacted]"

_PLACEHOLDER = re.compile(
    r"example|sample|placeholder|your|change[-_]?me|redacted|dummy|xxxx|\*\*\*|\.\.\.|…|0{8}", re.I
)
_TEMPLATE = re.compile(r"\A(?:[$%][A-Za-z_]+%?\Z|\$[({]|%\(|[<{\[])")
_USUAL_PASSWORDS = {"pass", "passwd", "password", "pwd", "secret", "token", "test", "guest", "admin", "root"}
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.I)
_NOT_A_LITERAL = re.compile(r"://|\A[./~]|\A\$(?:2[aby]|argon2\w*|[156y])\$|\A(?:pbkdf2|sha\d+)[-_:$]")
_WORD = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}(?![a-z])")
_CODE = re.compile(r"[\w.]+[(\[]|[a-z_.]+[)\]]|[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+\Z")

_ASSIGNED = (
    r"""(?:\\?["'`*]){0,2}[ \t]{0,40}(?::=|=>|[:=]|is\b)[ \t*]{0,8}(?:\\?["'`“‘])?([^\s"'`“”‘’,;\\]{8,})"""
)

_ONE_WORD = re.compile(r"\S{8,}")
# Enough of a value to judge it by, however long it is.
_JUDGED_CHARS = 300


def labelled_cells(text: str, label: str) -> Iterator[Span]:
    """Where the cells are that stand below a label, or beside it in its row. Time is linear in the text.

    `label` is a pattern for the end of a label's cell, so "password" also finds "DB password (prod):".

    The table may be markdown, CSV or tab-separated, and stand within other text.
    """
    ending = rf"(?i:{label})(?: ?\([^()\n]{{0,30}}\))?:?"
    cue = re.compile(rf"{ending}[{_DECORATION}]{{0,40}}+(?:[{_DELIMITERS}]|$)", re.M)
    is_label = re.compile(rf"{ending}\Z")
    position = 0
    while found := cue.search(text, position):
        start = text.rfind("\n", 0, found.start()) + 1
        position = _line_end(text, found.start()) + 1
        line = text[start:position]
        delimiter = max(_DELIMITERS, key=line.count)
        if delimiter in line:
            position = max(position, (yield from _table(text, start, delimiter, is_label)))


def _table(text: str, position: int, delimiter: str, is_label: re.Pattern[str]) -> Generator[Span, None, int]:
    """The labelled cells from this row to the end of its table. Returns where the table ends."""
    line_above = text[text.rfind("\n", 0, max(position - 1, 0)) + 1 : position]
    is_first_row = sum(bool(cell.strip()) for cell in line_above.split(delimiter)) < 2
    columns: set[int] = set()
    while position < len(text):
        cells, end = _row(text, position, delimiter)
        is_blank = not text[position:end].strip()
        if len(cells) < 2 and (delimiter == "|" or not is_blank):
            break
        yield from (cell for column, cell in enumerate(cells) if column in columns)
        first_filled = next((column for column, (start, stop) in enumerate(cells) if start < stop), 0)
        for column, (start, stop) in enumerate(cells):
            if stop - start > MAX_LABEL_CHARS or not is_label.search(text, start, stop):
                continue
            # A label that opens its row names the whole row. It heads a column too only at the top of a table.
            yield from cells[column + 1 :] if column == first_filled else cells[column + 1 : column + 2]
            if is_first_row or column != first_filled:
                columns.add(column)
        position, is_first_row = end, is_blank
    return position


def _row(text: str, position: int, delimiter: str) -> tuple[list[Span], int]:
    """Each cell of a row without its quotes and padding, and where the next row starts."""
    cells = []
    while match := _cell_pattern(delimiter).match(text, position):
        start = match.end() - len(match[0].lstrip(_DECORATION))
        cells.append((start, start + len(match[0].strip(_DECORATION))))
        position = match.end() + 1
        if text[match.end() : position] != delimiter:
            break
    return cells, position


@cache
def _cell_pattern(delimiter: str) -> re.Pattern[str]:
    if delimiter == "|":
        return re.compile(r"(?:\\\||[^|\n])*+")
    return re.compile(rf' ?"(?:[^"]|""){{0,2000}}+"\r?(?=[{delimiter}\n]|\Z)|[^{delimiter}\n]*+')


def _line_end(text: str, position: int) -> int:
    end = text.find("\n", position)
    return len(text) if end < 0 else end


def _is_real(secret: str) -> bool:
    return len(set(secret)) > 4 and not _PLACEHOLDER.search(secret)


def _is_generated(secret: str) -> bool:
    """For short prefixes that also start ordinary names, such as sk-learn-compatible-estimators."""
    return _is_real(secret) and _changes_of_class(secret) >= 6 and _share_in_words(secret) < 0.75


def _is_url_password(secret: str) -> bool:
    usual = secret.lower().removeprefix("my").strip("_-") in _USUAL_PASSWORDS
    return not (usual or _TEMPLATE.search(secret) or _PLACEHOLDER.search(secret))


def _is_assigned_secret(secret: str) -> bool:
    """A value that a person or a generator made up, and not a name, a call, a path or a stored hash."""
    if not _is_real(secret) or _TEMPLATE.search(secret) or _NOT_A_LITERAL.search(secret):
        return False
    if _CODE.match(secret) and _share_in_words(secret) > 0.25:
        return False
    return _changes_of_class(secret) >= 3 and _share_in_words(secret) < (0.6 if _is_name(secret) else 0.8)


def _is_assigned_token(secret: str) -> bool:
    """Many a "token" is a cursor or an idempotency key, and those are often UUIDs."""
    return len(secret) >= 16 and not _UUID.fullmatch(secret) and _is_assigned_secret(secret)


def _is_name(secret: str) -> bool:
    return bool(re.fullmatch(r"[\w./:-]+", secret))


def _changes_of_class(secret: str) -> int:
    """How often letters, capitals, digits and symbols alternate: the mark of entropy in a short string."""
    classes = [(char.islower(), char.isupper(), char.isdigit()) for char in secret if char not in "-_./:"]
    return sum(before != after for before, after in pairwise(classes))


def _share_in_words(secret: str) -> float:
    words = (word for word in _WORD.findall(secret) if _is_pronounceable(word.lower()))
    return sum(map(len, words)) / max(1, len(re.sub(r"[-_./:]", "", secret)))


def _is_pronounceable(word: str) -> bool:
    return bool(re.search("[aeiouy]", word)) and not re.search("[^aeiouy]{5}", word)


@dataclass(frozen=True)
class _Rule:
    """The secret is the pattern's group if it has one, else the whole match."""

    kind: str
    pattern: str
    accepts: Callable[[str], bool] = _is_real


def _start(prefix: str) -> str:
    """A prefix at the start of a word. With the literal first, the engine skips ahead at full speed."""
    return rf"{prefix}(?<![A-Za-z0-9]{prefix})"


# The specific go before the general, which would also match them.
# Translators: It completes “This seems to hold {kind}”.
_RULES = (
    _Rule(
        N_("a private key"),
        r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[rn]|[\w-]{1,20}: [^\n\\]{0,80}+){0,40}+"
        r"([A-Za-z0-9+/]{20}(?:[A-Za-z0-9+/=]++|\s++(?=[A-Za-z0-9+/=]{16}|[A-Za-z0-9+/=]++\s*+-----)|\\[rn])*+)",
        lambda body: len(set(body)) > 8,
    ),
    _Rule(N_("an Anthropic API key"), r"sk-ant-[\w-]{20,}", _is_generated),
    _Rule(N_("an OpenRouter API key"), r"sk-or-v1-[0-9a-f]{32,}"),
    _Rule(N_("an OpenAI-style API key"), _start("sk-") + r"[\w-]{20,}", _is_generated),
    _Rule(N_("an xAI API key"), r"xai-[A-Za-z0-9]{40,}"),
    _Rule(N_("a Groq API key"), r"gsk_[A-Za-z0-9]{40,}"),
    _Rule(N_("a Perplexity API key"), r"pplx-[A-Za-z0-9]{40,}"),
    _Rule(N_("a Hugging Face token"), _start("hf_") + r"[A-Za-z0-9]{30,}", _is_generated),
    _Rule(N_("a Google API key"), _start("AIza") + r"[\w-]{35,}"),
    _Rule(N_("a Google OAuth token"), r"ya29\.[\w.-]{30,}"),
    _Rule(N_("a Google OAuth client secret"), r"GOCSPX-[\w-]{24,}"),
    _Rule(N_("an AWS access key"), r"A(?<![A-Za-z0-9]A)[KS]IA[A-Z0-9]{16}(?![A-Za-z0-9])"),
    _Rule(N_("a Slack token"), r"x(?:ox[abcdeprs]|app)-\d[A-Za-z0-9%-]{18,}"),
    _Rule(N_("a GitHub token"), r"g(?:h[pousr]_[A-Za-z0-9]{36,}|ithub_pat_\w{40,})"),
    _Rule(N_("a GitLab token"), r"glpat-[\w.-]{20,}"),
    _Rule(N_("a Stripe key"), r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}"),
    _Rule(N_("a webhook signing secret"), r"whsec_[A-Za-z0-9+/]{24,}"),
    _Rule(N_("an npm token"), r"npm_[A-Za-z0-9]{36,}"),
    _Rule(N_("a PyPI token"), r"pypi-AgE[\w-]{50,}"),
    _Rule(N_("a SendGrid key"), r"SG\.[\w-]{22}\.[\w-]{43}"),
    _Rule(N_("a JSON web token"), r"eyJ(?<![\w-]eyJ)[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]{16,}"),
    _Rule(N_("a Slack webhook URL"), r"hooks\.slack\.com/(?:services|workflows|triggers)/([\w/]{30,})"),
    _Rule(N_("a Discord webhook URL"), r"discord(?:app)?\.com/api/webhooks/(\d{10,24}/[\w-]{30,})"),
    _Rule(N_("a Teams webhook URL"), r"webhook\.office\.com/webhookb2/([\w@/-]{60,})"),
    _Rule(
        N_("a password in a URL"),
        # Sample URLs repeat the user's name, as in postgres:postgres@localhost.
        r"://(?!(?P<user>[^\s:/@]{1,64}+):(?P=user)@)[^\s:/@\"']{0,128}+:(?!\d{1,5},)([^\s/\"<>|?#]{3,256})@(?=[\w\[])",
        _is_url_password,
    ),
    _Rule(N_("an authorization header"), r"[Bb](?:earer|asic) ([\w.~+/-]{20,}=*)", _is_generated),
    _Rule(N_("a password"), rf"(?i:pass(?:word|wd|phrase)|pwd|_pass){_ASSIGNED}", _is_assigned_secret),
    _Rule(
        N_("a secret key"),
        rf"(?i:secret|(?:api|access|account|private|secret|signing)[-_ ]?key){_ASSIGNED}",
        _is_assigned_secret,
    ),
    _Rule(
        N_("an access token"),
        rf"(?i:token(?<!page.token)(?<!pagetoken)(?<!next.token)){_ASSIGNED}",
        _is_assigned_token,
    ),
)
# In a table, the pattern is that of the label above or beside the secret.
_TABLE_RULES = (
    _Rule(
        N_("a password"),
        r"pass(?:word|wd|phrase|wort)s?|pwd|(?<![a-z])p(?:w|ass)|kennwort|contraseña|mot de passe",
        _is_assigned_secret,
    ),
    _Rule(
        N_("a secret key"),
        r"secrets?|(?:api|access|account|private|secret|signing)[-_ ]?keys?",
        _is_assigned_secret,
    ),
    _Rule(N_("an access token"), r"token(?<!page.token)(?<!pagetoken)(?<!next.token)", _is_assigned_token),
)


def find_credential(text: str) -> str | None:
    """The kind of credential in the text, in English words that `_` can translate. Never its value."""
    return next((kind for kind, _ in _findings(text)), None)


def redact(text: str) -> str:
    pieces, position = [], 0
    for start, end in sorted(span for _, span in _findings(text)):
        if start >= position:
            pieces += [text[position:start], REDACTED]
        position = max(position, end)
    return "".join([*pieces, text[position:]])


def _findings(text: str) -> Iterator[tuple[str, tuple[int, int]]]:
    for rule in _RULES:
        for match in re.finditer(rule.pattern, text, re.ASCII):
            last_group = match.re.groups
            if rule.accepts(match[last_group][:_JUDGED_CHARS]):
                yield rule.kind, match.span(last_group)
    for rule in _TABLE_RULES:
        for start, end in labelled_cells(text, rule.pattern):
            if _ONE_WORD.fullmatch(text, start, end) and rule.accepts(text[start:end][:_JUDGED_CHARS]):
                yield rule.kind, (start, end)
