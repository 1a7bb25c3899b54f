"""Slack as evidence: threads, pasted tables, forwarded messages, files, canvases and lists."""
