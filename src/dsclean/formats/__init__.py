"""A package for each format, listed in `registry`. What they have in common is in `shared`."""
