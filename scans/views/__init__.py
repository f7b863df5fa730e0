"""Thin functions, one module for each screen."""
