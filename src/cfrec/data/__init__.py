"""What is held: both inverted indexes, the id tables, titles and features."""
