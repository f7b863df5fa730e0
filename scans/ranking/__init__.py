"""How likely each number is, given its scan. It needs no Django."""
