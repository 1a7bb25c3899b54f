"""Loopback stand-ins for GitHub, Confluence, Notion and Google, built from their published API descriptions."""
