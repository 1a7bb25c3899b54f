"""The link readers for GitHub, Confluence, Notion and Google, with the access rules and HTTP that they share."""
