"""The pictures of a roundtable, and which seats see them."""

MAX_PICTURES = 20  # In one roundtable. Past 20, Claude takes only smaller ones.
