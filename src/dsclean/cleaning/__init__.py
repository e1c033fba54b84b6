"""Writes the cleaned copy from the result of a scan."""
