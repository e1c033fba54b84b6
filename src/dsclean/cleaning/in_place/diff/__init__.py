"""Writes the changes of a draft as a patch that `git apply` accepts."""
