"""The records to build: their types, their snapshots, and which attribute goes with which field."""
