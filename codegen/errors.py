"""The error that a user can fix by changing a schema or the way it is named."""


class SchemaError(Exception):
    """Its text says what is wrong, where, and what to do."""
