"""Holds one module for each page. A page is a function from a PageRequest to a Page."""
