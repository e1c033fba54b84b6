"""Reads settings files, options and baselines."""
