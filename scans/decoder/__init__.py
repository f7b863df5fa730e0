"""From a scanner's drawings to account numbers. Nothing here knows about Django."""
