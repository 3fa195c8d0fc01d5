"""Starts a command under the probe, and joins what its processes left behind into a run."""
