"""The pages for looking at the work: Batches, a batch, search, Accuracy and the number check."""
