"""Tables that are not delimited text. Each becomes CSV, and so meets the same checks."""
