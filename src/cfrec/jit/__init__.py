"""Plain Python loops, and the optional engine that runs them as machine code."""
