"""Reads a project's code without running it. Each language gives sites and handlers, and no rule about them."""
