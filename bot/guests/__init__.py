"""Guest seats: the MCP mailbox through which a team's own agent takes a turn, and one such agent."""
