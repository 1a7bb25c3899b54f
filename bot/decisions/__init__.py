"""The team's decisions and outcomes: recording and searching them, and importing ADRs."""
