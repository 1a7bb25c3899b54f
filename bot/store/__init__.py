"""Keeping roundtables in Redis."""
