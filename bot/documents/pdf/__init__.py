"""PDF files. `document` is the way in."""
