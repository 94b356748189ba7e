"""Work on photos and pairs, on Dask workers that share a folder."""
