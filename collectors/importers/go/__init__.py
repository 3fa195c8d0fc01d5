"""Makes a run from Go code, and from its cover profiles."""
