"""What changed between two versions of a text. Where its lines wrap makes no difference."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher

from bot.text.cache import cached_by_text
from bot.text.sentences import sentence_spans
from bot.text.syntax import with_line_feeds

MAX_SENTENCE_CHARS = 600  # Anything longer is mostly code or data, which is compared line by line.
CHANGE_BYTES = 200

# A blank line ends a paragraph, and so does a line that starts a list item, a table row or a heading.
_PARAGRAPH_END = re.compile(r"\n(?=[ \t]*(?:\n|[-*+•] |\d+[.)] |[|#]))")


@dataclass(frozen=True)
class Change:
    """One place where the versions differ. Either side may be empty."""

    removed: str
    added: str


def is_unchanged(old: str, new: str) -> bool:
    """Whether they have the same words. The same lines with other indentation are a change, as in code."""
    if old.split() != new.split():
        return False
    before, after = ([line for line in text.splitlines() if line.strip()] for text in (old, new))
    is_rewrapped = list(map(str.split, before)) != list(map(str.split, after))
    return is_rewrapped or list(map(_indent, before)) == list(map(_indent, after))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


@cached_by_text(lambda found: sum(CHANGE_BYTES + len(each.removed + each.added) for each in found))
def changes(old: str, new: str) -> list[Change]:
    """The changes in the order of the text, in whole sentences. A passage that moved is removed and added."""
    before, after = list(_sentences(old)), list(_sentences(new))
    found = []
    old_start = new_start = 0
    for old_end, new_end in [*_kept(before, after), (len(before), len(after))]:
        removed, added = "\n".join(before[old_start:old_end]), "\n".join(after[new_start:new_end])
        if "".join(removed.split()) != "".join(added.split()):
            found.append(Change(removed, added))
        old_start, new_start = old_end + 1, new_end + 1
    return found


def _sentences(text: str) -> Iterator[str]:
    for paragraph in _PARAGRAPH_END.split(with_line_feeds(text)):
        for start, end in sentence_spans(paragraph, 0, len(paragraph)):
            sentence = paragraph[start:end]
            pieces = sentence.split("\n") if len(sentence) > MAX_SENTENCE_CHARS else [sentence]
            yield from (" ".join(piece.split()) for piece in pieces if piece.strip())


def _kept(before: list[str], after: list[str]) -> Iterator[tuple[int, int]]:
    """The places, in both versions, of each sentence that stayed.

    difflib takes quadratic time over many scattered changes, so it gets only the sentences that both versions have.
    """
    shared = set(before) & set(after)
    in_old = [place for place, sentence in enumerate(before) if sentence in shared]
    in_new = [place for place, sentence in enumerate(after) if sentence in shared]
    matcher = SequenceMatcher(None, [before[place] for place in in_old], [after[place] for place in in_new])
    for old_start, new_start, size in matcher.get_matching_blocks():
        yield from zip(
            in_old[old_start : old_start + size], in_new[new_start : new_start + size], strict=True
        )
