"""Reads documents: bytes go in, and text and notes come out. It knows nothing of roundtables."""
