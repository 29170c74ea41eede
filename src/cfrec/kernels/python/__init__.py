"""The engine for the interpreter: big integers as vector registers, sets, and a shortlist."""
