"""Many users or items at once, in chunks: in this process, on local workers or on Dask."""
