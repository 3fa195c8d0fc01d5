"""Reads Go without running it. `indexer/` is the Go program that does so, and the rest drives it."""
