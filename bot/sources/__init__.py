"""Links and files, read as text within fixed limits of size, time and reach."""
