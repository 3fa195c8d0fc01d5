"""Writes a run, its gaps or a diff in each output format."""
