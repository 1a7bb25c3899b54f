"""Searching the index. Redis counts the terms in each entry, and `core.search` ranks what it found."""

from collections.abc import Sequence
from itertools import product

from bot.decisions.ranking import Hit, Match, Matches, Term, closest, parse, rank, terms_of
from bot.store.index import CHANNELS_AT_ONCE, Index
from bot.store.roundtables import RoundtableStore
from bot.store.search_entries import TERMINAL, needle, tag
from bot.text.words import LANGUAGES

__all__ = ["TERMINAL", "Searcher"]

# ARGV: the number of terms, then each wanted tag followed by its language's substring for each term.
# One string comes back, since the client parses each reply in Python. Its first line has the number and the length of
# the entries that were searched. Each other line is a match: the number of its key, its header, its length, and its
# counts of the terms in the title and then in the body.
_COUNT_TERMS = """
local find, byte, sub, SPACE = string.find, string.byte, string.sub, 32

local function count(text, needle)
  local total, first, last = 0, find(text, needle, 1, true)
  while first do
    local is_whole_word = byte(text, last) == SPACE or byte(text, last + 1) == SPACE
    total = total + (is_whole_word and 1 or 0.5)
    first, last = find(text, needle, last, true)
  end
  return total
end

local terms, needles = tonumber(ARGV[1]), {}
for i = 2, #ARGV, terms + 1 do needles[ARGV[i]] = {unpack(ARGV, i + 1, i + terms)} end
local lines, searched, total_length = {''}, 0, 0
for number, key in ipairs(KEYS) do
  for _, entry in ipairs(redis.call('HVALS', key)) do
    local tag_end = find(entry, ' ', 1, true)
    local wanted = tag_end and needles[sub(entry, 1, tag_end - 1)]
    if wanted then
      local header_end = find(entry, '\\n', 1, true)
      local title_end = find(entry, '\\n', header_end + 1, true)
      local header, title = sub(entry, tag_end + 1, header_end - 1), sub(entry, header_end, title_end)
      local body, counts, sum = sub(entry, title_end), {}, 0
      for _, text in ipairs({title, body}) do
        for _, needle in ipairs(wanted) do
          counts[#counts + 1] = count(text, needle)
          sum = sum + counts[#counts]
        end
      end
      local length = #title + #body
      searched, total_length = searched + 1, total_length + length
      if sum > 0 then lines[#lines + 1] = table.concat({number, header, length, unpack(counts)}, ' ') end
    end
  end
end
lines[1] = searched .. ' ' .. total_length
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
        terms = terms_of(question)
        return closest(terms, await self.matches(terms, channels, decided_only=True))

    async def matches(self, terms: list[Term], channels: Sequence[str], *, decided_only: bool) -> Matches:
        if not terms:
            return Matches()
        await Index(self._store).catch_up()
        arguments = [str(len(terms))]
        for language, decided in product(LANGUAGES, [True] if decided_only else [True, False]):
            arguments += [tag(language, decided=decided), *(needle(term, language) for term in terms)]
        matches = Matches()
        for start in range(0, len(channels), CHANNELS_AT_ONCE):
            batch = channels[start : start + CHANNELS_AT_ONCE]
            reply = await self._count_terms([self._store.keys.search(each) for each in batch], arguments)
            matches.add(_matches(reply.decode(), batch, len(terms)))
        return matches


def _matches(reply: str, channels: Sequence[str], terms: int) -> Matches:
    totals, *lines = reply.split("\n")
    found = []
    for line in lines:
        key_number, table_id, at, topic_size, length, *numbers = line.split()
        channel, counts = channels[int(key_number) - 1], [*map(float, numbers)]
        found.append(
            Match(table_id, channel, int(at), int(topic_size), int(length), counts[:terms], counts[terms:])
        )
    return Matches(found, *map(int, totals.split()))
