"""Turns text that has only a position on a page, as in a PDF or a scan, back into lines and tables."""
