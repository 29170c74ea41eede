"""Each model is a formula and its options. Ids, filters and the fallback are not its job."""
