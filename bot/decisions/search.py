"""Searching the index. Redis counts the terms in each entry, and `ranking` ranks what it found."""

import json
from collections.abc import Sequence
from itertools import product

from bot.decisions.ranking import Hit, Matches, Term, closest, parse, rank, terms_of
from bot.store.derived import CHANNELS_AT_ONCE
from bot.store.roundtables import RoundtableStore
from bot.store.search_entries import needle, tag
from bot.text.words import LANGUAGES

# ARGV: the number of terms, then each wanted tag followed by its language's substring for each term.
# It returns the matches, and the number and the length of the entries that it searched. The matches are JSON, which
# is parsed much faster than Redis's own replies. It is written by hand, because the store in memory has no `cjson`.
_COUNT_TERMS = """
local find, byte, sub, format, concat = string.find, string.byte, string.sub, string.format, table.concat
local SPACE, ROW = 32, '[%s,%d,%d,[%s],[%s]]'

local function count(entry, needle, title_start, body_start)
  local in_title, in_body, first, last = 0, 0, find(entry, needle, title_start, true)
  while first do
    local final, following = byte(entry, last, last + 1)
    local weight = (final == SPACE or following == SPACE) and 1 or 0.5
    if first < body_start then in_title = in_title + weight else in_body = in_body + weight end
    first, last = find(entry, needle, last, true)
  end
  return in_title, in_body
end

local terms, needles = tonumber(ARGV[1]), {}
for i = 2, #ARGV, terms + 1 do needles[ARGV[i]] = {unpack(ARGV, i + 1, i + terms)} end
local found, searched, total_length = {}, 0, 0
for number, key in ipairs(KEYS) do
  for _, entry in ipairs(redis.call('HVALS', key)) do
    local tag_end = find(entry, ' ', 1, true)
    local wanted = tag_end and needles[sub(entry, 1, tag_end - 1)]
    if wanted then
      local title_start = find(entry, '\\n', tag_end, true)
      local body_start = find(entry, '\\n', title_start + 1, true)
      local length, in_title, in_body, sum = #entry - title_start + 2, {}, {}, 0
      for term = 1, terms do
        in_title[term], in_body[term] = count(entry, wanted[term], title_start, body_start)
        sum = sum + in_title[term] + in_body[term]
      end
      searched, total_length = searched + 1, total_length + length
      if sum > 0 then
        local header = sub(entry, tag_end + 1, title_start - 1)
        found[#found + 1] = format(ROW, header, number, length, concat(in_title, ','), concat(in_body, ','))
      end
    end
  end
end
return {'[' .. concat(found, ',') .. ']', searched, total_length}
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
        await self._store.update_index()
        arguments = [str(len(terms))]
        for language, decided in product(LANGUAGES, [True] if decided_only else [True, False]):
            arguments += [tag(language, decided=decided), *(needle(term, language) for term in terms)]
        matches = Matches()
        for start in range(0, len(channels), CHANNELS_AT_ONCE):
            batch = channels[start : start + CHANNELS_AT_ONCE]
            reply = await self._count_terms([self._store.keys.search(each) for each in batch], arguments)
            matches.add(_matches(batch, *reply))
        return matches


def _matches(channels: Sequence[str], rows: bytes, searched: int, total_length: int) -> Matches:
    found = [
        Hit(table_id, channels[key_number - 1], at, topic_size, length, in_title, in_body)
        for (table_id, at, topic_size), key_number, length, in_title, in_body in json.loads(rows)
    ]
    return Matches(found, searched, total_length)
