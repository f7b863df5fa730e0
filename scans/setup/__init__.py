"""The desk's rules, its working day and its scanners."""
