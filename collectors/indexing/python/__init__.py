"""Finds where Python code writes and reads the fields of stock and proto-plus messages.

It needs only the standard library, so that the project's own Python can run it on syntax that ours does not know.
"""
