"""Functions on plain text and markdown, which know nothing about roundtables."""
