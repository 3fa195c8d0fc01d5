"""Importing this package registers every record with the mapping."""

from yarn.records import admin_protocol, client_protocol, master_protocol, node_protocol, reservations

__all__ = ["admin_protocol", "client_protocol", "master_protocol", "node_protocol", "reservations"]
