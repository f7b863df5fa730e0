"""The pages of a working day: Today, its closing and its CSV files."""
