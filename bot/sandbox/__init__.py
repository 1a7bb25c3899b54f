"""Stand-ins for Slack and the model providers, and the page that shows them. The tests use the same ones."""
