"""None of these forms is saved: the rules do that, so that the trail has it."""
