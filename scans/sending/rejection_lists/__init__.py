"""The bank's list of what it would not post: read it, show what it matches, and record that."""
