"""Objections: the seats list them, code numbers and keeps them, and the Host only says which are duplicates."""
