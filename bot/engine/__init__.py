"""Durable work: whatever a roundtable is owed gets done, also after a crash."""
