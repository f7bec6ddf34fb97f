"""PageRank, spectral clusters and graph layout."""
