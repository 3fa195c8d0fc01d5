"""A shop that takes orders over gRPC."""
