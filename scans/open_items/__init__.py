"""Everything that waits for a person, worked out from the facts each time."""
