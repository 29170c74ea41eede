"""The engine for machine code: loops over flat arrays, and the classes that feed them."""
