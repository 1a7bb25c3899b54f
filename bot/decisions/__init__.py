"""The team's own part: positions, decisions and outcomes, searching them, and importing ADRs."""
