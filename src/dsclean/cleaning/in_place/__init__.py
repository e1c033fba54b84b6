"""Changes a dataset where it is, in a way that can be undone."""
