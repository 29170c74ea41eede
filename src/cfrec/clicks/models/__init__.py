"""A formula each: `score` gives the log odds of a click, and `learn` follows its gradient."""
