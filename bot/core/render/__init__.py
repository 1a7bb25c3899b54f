"""A roundtable as text: the record, the synthesis, and the phrases that all surfaces share."""
