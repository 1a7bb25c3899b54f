"""Making a Slack thread match its roundtable, with each message sent exactly once."""
