"""What to do about a gap: its description, and the calls that would close it."""
