"""Listeners parse, store a transition, and acknowledge, in that order. None of them calls a model."""
