"""The Host's synthesis: asking for it, checking it, the seats' right of reply, and showing it."""
