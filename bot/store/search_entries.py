"""A roundtable's entry in the search index. It is made from the public view, and written with the roundtable.

An entry has three lines: a tag with a header in JSON, the title (the question and the decision that stands) and the
body (all else that can be found). The last two hold stems in the order of the text, so a word and a phrase are both
found as a substring. To change an entry, raise `derived.VERSION`, which has every entry written again.
"""

import json
from collections.abc import Iterable, Iterator

from bot.decisions.ranking import MIN_PREFIX_CHARS, Term, topic_words
from bot.table.public_view import PublicRoundtable
from bot.text.cache import cached_words
from bot.text.words import is_unspaced, language_of, stems, words_in

TERMINAL = "terminal"  # Stands for a channel's id, for the roundtables that have no channel.
LAYOUT = "3"  # An entry that begins otherwise is another release's, and is passed over.

_BETWEEN_TEXTS = "|"  # No phrase can run from one text into the next.


def entry(table: PublicRoundtable) -> str:
    """An empty entry is never found."""
    if table.deleted or table.awaits_credential_check:
        return ""
    decision = table.decision
    title = (table.question, _gist(table))
    language, topic_size, lines = _analysed(title, tuple(filter(None, _body(table))))
    at = int((decision.at if decision else table.created_at).timestamp())
    header = json.dumps([table.id, at, topic_size])
    return "\n".join([f"{tag(language, decided=decision is not None)} {header}", *lines])


def tag(language: str, *, decided: bool) -> str:
    """The word that an entry begins with."""
    return f"{LAYOUT}:{'decided' if decided else 'undecided'}:{language}"


def needle(term: Term, language: str) -> str:
    """The substring by which a term is found in an entry of this language."""
    text = _written(term.words, language)
    is_open_ended = term.prefix and len(text.strip()) >= MIN_PREFIX_CHARS and not is_unspaced(term.words[-1])
    return text.rstrip() if is_open_ended else text


def _gist(table: PublicRoundtable) -> str:
    """The first paragraph of the decision, since an imported one can run to pages."""
    return table.decision.what.partition("\n\n")[0] if table.decision else ""


def _body(table: PublicRoundtable) -> Iterator[str]:
    yield from (*table.options, *table.criteria)
    yield from (turn.verdict.text for turn in table.visible_turns if turn.verdict)
    for draft in table.visible_drafts:
        yield from (*draft.headline.named_verdicts, draft.headline.recommendation.text)
    texts: list[str] = []
    for decision in table.decisions:
        texts += [decision.what, decision.why, decision.reversal, decision.dissent]
        texts += [person.name for person in (decision.owner, *decision.dissenters)]
        texts += [outcome.text for outcome in decision.outcomes]
        texts += [each.result.text for each in decision.test_progress.values() if each.result]
    texts += [table.context] if table.imported else []
    in_title = _gist(table)
    yield from (text for text in dict.fromkeys(texts) if text != in_title)  # Versions repeat one another.


@cached_words(256)  # Most writes of a roundtable change none of its words.
def _analysed(title: tuple[str, ...], body: tuple[str, ...]) -> tuple[str, int, tuple[str, ...]]:
    """The language of these texts, the title's number of topic words, and the lines of the title and the body."""
    fields = [[words_in(text) for text in texts] for texts in (title, body)]
    title_words, body_words = ([word for words in texts for word in words] for texts in fields)
    language = language_of(title_words + body_words)
    lines = [_BETWEEN_TEXTS.join(_written(words, language) for words in texts) for texts in fields]
    topic_size = len({stems(word, language) for word in topic_words(title_words)})
    return language, topic_size, tuple(lines)


def _written(words: Iterable[str], language: str) -> str:
    """The words' stems, with a space on either side of each."""
    return f" {' '.join(stem for word in words for stem in stems(word, language))} "
