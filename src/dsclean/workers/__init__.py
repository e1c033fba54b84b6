"""Runs units of work in this process, in child processes or on a Dask cluster."""

# The command line sets this, because it knows that the process runs nothing but dsclean.
may_fork = False
