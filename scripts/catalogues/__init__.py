"""Keeping the translation catalogues in bot/locales up to date and sound."""
