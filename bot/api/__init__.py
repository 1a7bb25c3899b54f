"""Roundtable for programs: results as JSON, and one service that answers over HTTP and over MCP."""
