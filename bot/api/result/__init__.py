"""A roundtable's result as JSON.

The types here are the public contract. They are built from the public view alone, and share no class with what
is stored, so stored fields can change without changing them. Fields may be added, but never removed or retyped.
"""
