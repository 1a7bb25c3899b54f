"""Stand-ins for Slack and the models, and the page that shows them."""
