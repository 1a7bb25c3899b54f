"""`roundtable import`: a team's existing Architectural Decision Records (ADRs), as decisions in a channel's log."""
