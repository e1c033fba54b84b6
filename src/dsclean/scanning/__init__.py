"""A scan: open the dataset, check its records in workers, check the whole, then decide."""
