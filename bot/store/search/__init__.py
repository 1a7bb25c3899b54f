"""The search index: one entry for each roundtable, in a hash for each channel. It needs no Redis module."""
