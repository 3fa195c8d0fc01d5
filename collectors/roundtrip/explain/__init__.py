"""Explains what the search found: which line is at fault, and whether data was lost."""
