"""Roundtable. The command line, settings and routes are public; everything in this package is private."""
