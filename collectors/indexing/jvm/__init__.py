"""Reads class files and jars for sites and converters. It runs none of their code, and needs no JDK."""
