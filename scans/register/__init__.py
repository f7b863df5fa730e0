"""The bank's list of accounts, and reading its files."""
