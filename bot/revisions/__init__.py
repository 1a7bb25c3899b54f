"""Check revision: a new version of a document takes the place of the old, and is checked against the objections."""
