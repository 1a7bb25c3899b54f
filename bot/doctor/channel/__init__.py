"""`roundtable doctor --channel ID`: the checks that need a real Slack channel."""
