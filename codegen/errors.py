"""Defines the error that a user can fix by changing a schema or the way it is named."""


class SchemaError(Exception):
    """A schema cannot be used. The text says what is wrong, where, and what to do."""
