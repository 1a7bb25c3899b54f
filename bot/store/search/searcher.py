"""Searching the index. Redis counts the terms in each entry, and `core.search` ranks what it found."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import product

from bot.core.search import related
from bot.core.search.query import Term, parse
from bot.core.search.ranking import Hit, Match, Matches, Place, rank
from bot.core.search.words import LANGUAGES
from bot.store.index import CHANNELS_AT_ONCE, Index
from bot.store.roundtables import RoundtableStore
from bot.store.search.entries import TERMINAL, needle, tag

__all__ = ["TERMINAL", "Searcher"]

BATCHES_IN_FLIGHT = 2  # Redis counts in one batch of channels while the reply for another is read.

# ARGV: the number of terms, then each wanted tag followed by its language's substring for each term.
# One string comes back, since the client parses each reply in Python. It has a paragraph of totals, then one for
# each key, with a line for each match: its header, then two digits for each term, which are its counts in the title
# and the body. Counting stops at three occurrences in a field, since BM25 gives little for more.
_COUNT_TERMS = """
local find, byte, sub = string.find, string.byte, string.sub
local terms, needles, digits = tonumber(ARGV[1]), {}, {}
for i = 2, #ARGV, terms + 1 do needles[ARGV[i]] = {unpack(ARGV, i + 1, i + terms)} end
for i = 0, 77 do digits[i] = string.format('%02d', i) end
local paragraphs, searched, titles, bodies = {''}, 0, 0, 0
for _, key in ipairs(KEYS) do
  local entries, lines = redis.call('HVALS', key), {''}
  for i = 1, #entries do
    local entry = entries[i]
    local wanted = needles[sub(entry, 1, 6)]
    if wanted then
      local title = find(entry, '\\n', 7, true)
      local body = find(entry, '\\n', title + 1, true)
      searched, titles, bodies = searched + 1, titles + body - title, bodies + #entry - body
      local counts, holds_any = ' ', false
      for term = 1, terms do
        local needle, in_title, in_body = wanted[term], 0, 0
        local first, last = find(entry, needle, title, true)
        while first do
          local final, next = byte(entry, last, last + 1)
          local count = (final == 32 or next == 32) and 2 or 1
          holds_any = true
          if first < body then
            in_title = in_title + count
            if in_title >= 6 then last = body end
          else
            in_body = in_body + count
            if in_body >= 6 then break end
          end
          first, last = find(entry, needle, last + 1, true)
        end
        counts = counts .. digits[in_title * 10 + in_body]
      end
      if holds_any then lines[#lines + 1] = sub(entry, 7, title - 1) .. counts end
    end
  end
  paragraphs[#paragraphs + 1] = table.concat(lines, '\\n')
end
paragraphs[1] = searched .. ' ' .. titles .. ' ' .. bodies
return table.concat(paragraphs, '\\f')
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
        if not terms:
            return Matches()
        await Index(self._store).catch_up()
        arguments = [str(len(terms))]
        for language, decided in product(LANGUAGES, [True] if decided_only else [True, False]):
            arguments += [tag(language, decided=decided), *(needle(term, language) for term in terms)]
        in_flight = asyncio.Semaphore(BATCHES_IN_FLIGHT)

        async def search_in(batch: Sequence[str]) -> Matches:
            async with in_flight:
                reply = await self._count_terms([self._store.keys.search(each) for each in batch], arguments)
            return _matches(reply.decode(), batch)

        starts = range(0, len(channels), CHANNELS_AT_ONCE)
        totals = Matches()
        for found in await asyncio.gather(
            *(search_in(channels[at : at + CHANNELS_AT_ONCE]) for at in starts)
        ):
            totals.add(found)
        return totals


def _matches(reply: str, channels: Sequence[str]) -> Matches:
    sums, *paragraphs = reply.split("\f")
    groups = defaultdict[str, list[Place]](list)
    for channel, paragraph in zip(channels, paragraphs, strict=True):
        for line in paragraph.split("\n")[1:]:
            table_id, at, profile = line.split(" ", 2)
            groups[profile].append((int(at), table_id, channel))
    return Matches([_match(profile, places) for profile, places in groups.items()], *map(int, sums.split()))


def _match(profile: str, places: list[Place]) -> Match:
    topic_size, title_length, body_length, digits = profile.split(" ")
    return Match(int(topic_size), int(title_length), int(body_length), _counts(digits), places)


@lru_cache(maxsize=4096)
def _counts(digits: str) -> tuple[tuple[int, int, int], ...]:
    pairs = enumerate(zip(map(int, digits[::2]), map(int, digits[1::2]), strict=True))
    return tuple((term, in_title, in_body) for term, (in_title, in_body) in pairs if in_title or in_body)
