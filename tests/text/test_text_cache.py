"""A text is read once, and the cache of readings stays within its memory."""

import tracemalloc

import pytest

from bot.text.cache import MAX_BYTES, cached_by_text, clear_text_cache
from bot.text.quotes import holds_words


@pytest.fixture(autouse=True)
def empty_cache():
    clear_text_cache()
    yield
    clear_text_cache()


def counted_reader(result_bytes):
    """A cached function, and the list of the texts that it really read."""
    read = []

    @cached_by_text(lambda result: result_bytes)
    def shout(text, *, ending=""):
        read.append(text)
        return text.upper() + ending

    return shout, read


def test_a_text_is_read_once_for_each_function_and_its_arguments():
    shout, read = counted_reader(1)
    other, read_by_other = counted_reader(1)
    assert [shout("a"), shout("a"), shout("a", ending="!"), other("a")] == ["A", "A", "A!", "A"]
    assert (read, read_by_other) == (["a", "a"], ["a"])


def test_the_reading_that_was_used_least_recently_makes_room():
    shout, read = counted_reader(MAX_BYTES * 2 // 5)
    for text in "abacab":
        shout(text)
    assert read == [*"abcb"]


def test_a_reading_too_big_for_the_cache_is_still_returned():
    shout, read = counted_reader(MAX_BYTES)
    assert [shout("a"), shout("a")] == ["A", "A"]
    assert read == ["a", "a"]


def test_a_source_that_was_searched_takes_little_memory_and_none_once_the_cache_is_cleared():
    source = "The queue keeps every job until a worker has finished it. " * 4_000
    holds_words("The first search compiles the patterns.", "search")
    tracemalloc.start()
    try:
        assert holds_words(source, "keeps every job")
        held = tracemalloc.get_traced_memory()[0]
        clear_text_cache()
        assert held < 10 * len(source) and tracemalloc.get_traced_memory()[0] < len(source) / 2
    finally:
        tracemalloc.stop()
