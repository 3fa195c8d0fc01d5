"""Holds the programs that the steps of action.yml run."""
