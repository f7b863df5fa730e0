"""The pages of Settings, and the steps that excuse a branch or move a batch to another day."""
