"""Files become a Dataset: sources, dialects, column roles, checks and the index."""
