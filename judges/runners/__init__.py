"""One program for each real loader. They run in the loaders' environments, without dsclean."""
