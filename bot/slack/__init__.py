"""The Slack side: listeners turn clicks into transitions, and delivery makes the thread match the state."""
