"""Holds what every runtime shares: the fields that its hooks see, and the facts that follow from them."""
