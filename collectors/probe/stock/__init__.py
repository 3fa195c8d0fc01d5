"""Hooks the messages of Google's runtime, which proto-plus and our builders also keep their data in."""
