"""Scores that are a weighted sum of several signals, each on a scale of its own."""
