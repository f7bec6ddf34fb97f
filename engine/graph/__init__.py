"""PageRank and graph layout."""
