"""Runs units of work in this process, in child processes or on a Dask cluster."""
