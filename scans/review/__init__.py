"""Deciding the flagged cheques: claims, decisions, sure cheques and unresolved ones."""
