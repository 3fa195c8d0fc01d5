"""Makes runs from the reports of other tools."""
