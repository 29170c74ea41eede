"""Files become a Dataset: both inverted indexes, the id tables, titles and features."""
