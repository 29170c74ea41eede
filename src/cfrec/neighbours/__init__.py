"""The k most similar users or items, written once for both."""
