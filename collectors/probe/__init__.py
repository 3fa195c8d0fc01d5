"""What runs inside the measured processes. It imports little, and protobuf only after the program has."""
