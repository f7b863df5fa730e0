"""What went to the bank, and what it rejected."""
