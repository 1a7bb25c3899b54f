"""From format 2 to format 3.

Each public function takes one kind of stored value, and changes it in place or returns a new one.
"""
