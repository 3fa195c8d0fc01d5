"""Judges findings: against limits, against a baseline, or against those of another run."""
