"""Decides whether a run passes: settings, rules, limits and the baseline."""
