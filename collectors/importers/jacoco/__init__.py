"""Reads JaCoCo XML reports, and maps generated Java back to its schema."""
