"""Click models: from a table of what was shown and whether it was clicked, to probabilities."""
