"""Counts a run: rollups, selection, gaps and diffs."""
