"""Numerical cores of the learned models. They need numpy and know nothing of files or ids."""
