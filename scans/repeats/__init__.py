"""Cheques that were scanned twice."""
