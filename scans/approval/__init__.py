"""Four eyes, and approving, amending and voiding a batch."""
