"""A module for each page or way of signing in."""
