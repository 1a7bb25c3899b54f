"""A text is read once, and the cache of readings stays within its memory."""

import pytest

from bot.text.cache import MAX_BYTES, cached_by_text, clear_text_cache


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
