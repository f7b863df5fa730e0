"""Four eyes, a bundle's count, approving or voiding a batch, and declining a correction."""
