"""The one list of what is wrong in a run. `gaps` sorts it, `check` subtracts a baseline, and `diff` compares two."""
