"""What a run holds. Collectors build these objects, the store saves and reads them, and views walk them."""
