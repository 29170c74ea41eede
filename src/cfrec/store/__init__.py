"""The one on-disk format, for saved models and the cache."""
