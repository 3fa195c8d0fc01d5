"""Holds what runs inside the measured processes. It imports little, and protobuf only after the program has.

PYTEST_DONT_REWRITE: this is imported before pytest starts, which would otherwise warn.
"""
