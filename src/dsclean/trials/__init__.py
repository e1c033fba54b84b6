"""Runs the user's own dataset class in worker processes, and reports the samples that fail."""
