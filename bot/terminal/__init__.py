"""A roundtable in the terminal: the same engine, with a screen and a keyboard for a thread."""
