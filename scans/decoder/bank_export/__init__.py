"""The parts of `register_file`: its rows, its cells, and the column that holds the accounts."""
