"""Today: the figures of a working day, its sheet, and closing it."""
