"""Finds images that show the same picture: a cheap search, then a close look at each candidate."""
