"""What the link readers for GitHub, Confluence, Notion and Google share: their rules of access and their HTTP."""
