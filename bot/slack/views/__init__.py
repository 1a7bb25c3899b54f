"""What Slack shows: messages, forms and the Home tab, as Block Kit."""
