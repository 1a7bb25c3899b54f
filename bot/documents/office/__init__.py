"""What the readers of Word, PowerPoint and OpenDocument files share."""
