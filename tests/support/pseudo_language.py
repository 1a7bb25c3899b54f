"""A pseudo-language that finds stray English in every story, at no extra run.

It is spelled exactly like English, so a story reads the same in it, and it notes each message that is translated
for a reader. Any other word that Slack was sent must come from a person, a model or the test, or be an identifier.
Otherwise its sentence is not marked with `_()`, or was drawn outside `in_language`.
"""

import json
import re
from collections import defaultdict
from functools import cache
from gettext import NullTranslations

from bot.core import i18n
from bot.engine.create import ROLES
from bot.sandbox.slack.workspace import BOT_USER_ID
from tests.support.team import QUESTION

# Names that no language changes, and the "and" of a list, which other languages take from Babel.
NAMES = f"Roundtable Host UTC Claude GPT Gemini OpenAI Anthropic Google api and {' '.join(ROLES)}"
COMMANDS = "apt-get install tesseract-ocr, brew"
CUT = "…"

# Quotations, such as a provider's own error, and Slack's tokens, links, emoji, options, paths and ids.
_IDENTIFIER = re.compile(
    r"“[^“”]*(?:”|$)|```\w*|&\w+;|<[@#!][^>]*>|\w+://[^\s|)>]*|\]\(#[^)]*\)|:[a-z0-9_+-]+:|--[a-z-]+|\[redacted\]"
    r"|(?<![\w./-])(?=[\w./-]*(?:\d|[^\W_][_/.][^\W_]))[\w./-]+|(?<!\w)\w+(?=…)",
    re.ASCII,
)
_PLACEHOLDER = re.compile(r"\{[^{}]*\}")
_EXPECTATION = re.compile(
    r"(?m)^\s*(?:assert |(?:async )?def |#|from |import ).*|\.(?:shows|told|offers|press)\(.*"
)


class PseudoLanguage(NullTranslations):
    """Stands in for English during one test, and listens to what the team and the models say."""

    def __init__(self, team, monkeypatch, test_file):
        super().__init__()
        self._team, self._messages, self._heard = (
            team,
            set(),
            [NAMES, COMMANDS, QUESTION, _test_data(test_file)],
        )
        load, send, reply_to = i18n.load_language, team.slack.link.send, team.providers._reply_to
        self._other_languages = False

        def load_language(locale):
            self._other_languages |= locale != i18n.ENGLISH
            return i18n.Language(locale, self) if locale == i18n.ENGLISH else load(locale)

        async def heard_from_person(kind, payload):
            entered = payload.get("view", {}).get("state", {}).get("values", {}).values()
            fields = [*payload.get("actions", ()), *(each for block in entered for each in block.values())]
            self._heard += [payload.get("text", ""), *(each.get("value") or "" for each in fields)]
            return await send(kind, payload)

        async def heard_from_model(request):
            reply = await reply_to(request)
            self._heard += [request.model, reply.text or "", reply.message, str(reply.citations)]
            return reply

        monkeypatch.setattr(i18n, "load_language", load_language)
        monkeypatch.setattr(team.slack.link, "send", heard_from_person)
        monkeypatch.setattr(team.providers, "_reply_to", heard_from_model)

    def gettext(self, message):
        self._messages.add(message)
        return message

    def ngettext(self, singular, plural, number):
        return self.gettext(singular if number == 1 else plural)

    def pgettext(self, context, message):
        return self.gettext(message)

    def stray_english(self):
        """Each run of unexplained words, with the start of the line that holds it."""
        if self._other_languages:
            return {}
        given = " ".join(self._given()).lower()
        # A backslash may begin an escape in a test's source, or be a character that someone typed.
        readings = (given.replace("\\n", " "), given.replace("\\", ""))
        known = set(re.findall(r"[a-z]+", " ".join(readings)))
        phrases = defaultdict(set)
        for message in self._messages:
            for phrase in filter(None, map(_words, _PLACEHOLDER.split(_IDENTIFIER.sub(" ", message)))):
                phrases[phrase[0]].add(phrase)
        found = {text: _unexplained(_words(text), phrases, known) for text in set(self._shown())}
        return {" ".join(words): text[:200] for text, words in found.items() if words}

    def _given(self):
        space = self._team.slack.workspace
        messages = (each for channel in space.channels.values() for each in channel.by_ts.values())
        yield from self._heard
        yield from space.names.values()
        yield from (file.name for file in space.files.values() if file.user != BOT_USER_ID)
        yield from (each.text for each in messages if each.user != BOT_USER_ID)

    def _shown(self):
        space = self._team.slack.workspace
        for call in space.calls:
            if not call.method.startswith(("conversations.", "users.")):
                yield from _texts(call.args)
        for file in space.files.values():
            if file.user == BOT_USER_ID and file.content.startswith(b"# Roundtable"):
                yield from file.text.split("\n")


@cache
def _test_data(path):
    """A test's own words, such as a page's title or a seat's label, but not what it expects to be shown."""
    source = path.read_text(encoding="utf-8")
    folders = [path.parents[1] / name for name in re.findall(r'"(fixtures/[\w-]+)"', source)]
    files = [file.read_text(errors="replace") for folder in folders for file in folder.glob("**/*.md")]
    return " ".join([_EXPECTATION.sub("", source), *files])


def _texts(node):
    if isinstance(node, list):
        for each in node:
            yield from _texts(each)
    elif isinstance(node, dict) and node.get("type") != "rich_text_preformatted":  # A prompt, or typed text.
        for key, value in node.items():
            if key in ("blocks", "view") and isinstance(value, str):
                yield from _texts(json.loads(value))
            elif not isinstance(value, str):
                yield from _texts(value)
            elif key == "initial_comment" or (key == "text" and "blocks" not in node):
                yield value


def _words(text):
    plain = _IDENTIFIER.sub(" ", text.replace("\\", ""))
    return tuple(word for word in re.findall(r"[^\W\d_]+|…", plain.lower()) if word.isascii() or word == CUT)


def _unexplained(words, phrases, known):
    stray, explained_until = [], 0
    for at, word in enumerate(words):
        for phrase in phrases.get(word, ()):
            here = words[at : at + len(phrase)]
            here = here[: here.index(CUT)] if CUT in here else here
            if here == phrase[: len(here)] and (
                len(here) == len(phrase) or CUT in words[at : at + len(phrase)]
            ):
                explained_until = max(explained_until, at + len(here))
        if at >= explained_until and len(word) > 1 and word not in known:
            stray.append(word)
    return stray
