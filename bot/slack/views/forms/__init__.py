"""Modals: how each is drawn, and how a submitted one is read."""
