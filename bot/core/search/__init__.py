"""Full-text search without I/O: words and their stems, queries, and the ranking of what the index finds."""
