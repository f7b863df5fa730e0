"""Reviewing cheques: claims on bundles, decisions, corrections, and sure or unresolved cheques."""
