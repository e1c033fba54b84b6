"""Compares what dsclean says about a dataset with what real loaders do with it."""
