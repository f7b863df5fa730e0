"""Looking at the work: Batches, Today, search, scanner health and the number check."""
