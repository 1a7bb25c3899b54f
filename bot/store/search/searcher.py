"""Searching the index. Redis counts the terms in each entry, and `core.search` ranks what it found."""

from collections.abc import Sequence

from bot.core.search import related
from bot.core.search.query import Term, parse
from bot.core.search.ranking import Hit, Match, Matches, rank
from bot.core.search.words import LANGUAGES
from bot.store.index import CHANNELS_AT_ONCE, Index
from bot.store.roundtables import RoundtableStore
from bot.store.search.entries import LAYOUT, TERMINAL, needle

__all__ = ["TERMINAL", "Searcher"]

# ARGV: how a wanted entry begins, the number of terms, then each language followed by its substring for each term.
# One string comes back, since the client parses each reply in Python: a line of totals, then a line for each match.
_COUNT_TERMS = """
local find, byte, sub = string.find, string.byte, string.sub
local wanted, terms, needles = ARGV[1], tonumber(ARGV[2]), {}
for i = 3, #ARGV, terms + 1 do needles[ARGV[i]] = {unpack(ARGV, i + 1, i + terms)} end
local lines, searched, titles, bodies = {''}, 0, 0, 0
for channel, key in ipairs(KEYS) do
  for _, entry in ipairs(redis.call('HVALS', key)) do
    if sub(entry, 1, #wanted) == wanted then
      local _, facts, language = find(entry, '^%S+ %S+ (%S+) ')
      local title = find(entry, '\\n', facts, true)
      local body = find(entry, '\\n', title + 1, true)
      searched, titles, bodies = searched + 1, titles + body - title, bodies + #entry - body
      local counts = ''
      for term, needle in ipairs(needles[language] or {}) do
        local first, last = find(entry, needle, title, true)
        if first then
          local in_title, in_body = 0, 0
          repeat
            local count = (byte(entry, last) == 32 or byte(entry, last + 1) == 32) and 2 or 1
            if first < body then in_title = in_title + count else in_body = in_body + count end
            first, last = find(entry, needle, last + 1, true)
          until not first
          counts = counts .. ' ' .. term - 1 .. ' ' .. in_title .. ' ' .. in_body
        end
      end
      if counts ~= '' then
        lines[#lines + 1] = sub(entry, facts + 1, title - 1) .. ' ' .. channel - 1 .. ' ' .. body - title
          .. ' ' .. #entry - body .. counts
      end
    end
  end
end
lines[1] = searched .. ' ' .. titles .. ' ' .. bodies
return table.concat(lines, '\\n')
"""


class Searcher:
    """Finds the roundtables of one workspace by their words.

    The caller names the channels, and so decides who may see what. `[TERMINAL]` names the roundtables that were
    held in the terminal. A hit holds no text: load its roundtable, which may have been deleted meanwhile.
    """

    def __init__(self, store: RoundtableStore) -> None:
        self._store = store
        self._count_terms = store.redis.register_script(_COUNT_TERMS)

    async def search(self, query: str, channels: Sequence[str], *, decided_only: bool = False) -> list[Hit]:
        """The roundtables that hold any word of the query and all of its quoted phrases, best first."""
        terms = parse(query)
        return rank(terms, await self.matches(terms, channels, decided_only=decided_only))

    async def related(self, question: str, channels: Sequence[str]) -> list[Hit]:
        """The decisions that are close to a question, closest first. Most questions have none."""
        terms = related.terms_of(question)
        return related.closest(terms, await self.matches(terms, channels, decided_only=True))

    async def matches(self, terms: list[Term], channels: Sequence[str], *, decided_only: bool) -> Matches:
        matches = Matches()
        if not terms:
            return matches
        await Index(self._store).catch_up()
        arguments = [f"{LAYOUT} decided " if decided_only else f"{LAYOUT} ", str(len(terms))]
        for language in LANGUAGES:
            arguments += [language, *(needle(term, language) for term in terms)]
        for start in range(0, len(channels), CHANNELS_AT_ONCE):
            batch = channels[start : start + CHANNELS_AT_ONCE]
            reply = await self._count_terms(
                [self._store.keys.search(channel) for channel in batch], arguments
            )
            matches.add(_parsed(reply.decode(), batch))
        return matches


def _parsed(reply: str, channels: Sequence[str]) -> Matches:
    totals, *lines = reply.split("\n")
    matches = Matches([], *map(int, totals.split()))
    for line in lines:
        table_id, *numbers = line.split(" ")
        at, topic_size, channel, title, body, *counts = map(int, numbers)
        by_term = list(zip(counts[::3], counts[1::3], counts[2::3], strict=True))
        matches.found.append(Match(table_id, channels[channel], at, topic_size, title, body, by_term))
    return matches
