"""One function cuts a text into pieces, whether they are measured in bytes or in Slack's characters."""

import pytest

from bot.core.formatting import in_pieces
from bot.slack.views.text import chunks, size


@pytest.mark.parametrize("text", ["語😀a" * 50, "😀" * 99, "one two\nthree " * 30, "x"])
@pytest.mark.parametrize("limit", [4, 7, 40])
def test_the_pieces_fit_and_join_to_give_the_text(text, limit):
    in_bytes, in_characters = list(in_pieces(text, limit)), list(chunks(text, limit))
    assert "".join(in_bytes) == "".join(in_characters) == text
    assert all(0 < len(piece.encode()) <= limit for piece in in_bytes)
    assert all(0 < size(piece) <= limit for piece in in_characters)


def test_an_early_line_break_ends_a_piece_only_in_slack():
    text = "Hi\nthe ledger must balance"
    assert next(in_pieces(text, 16)) == "Hi\nthe ledger "
    assert next(chunks(text, 16)) == "Hi\n"
