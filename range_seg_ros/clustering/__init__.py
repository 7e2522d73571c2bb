"""Clustering that knows nothing of depth, shared by the default and the published methods."""
