"""Passes gRPC calls on to a server, and records what crossed the wire."""
