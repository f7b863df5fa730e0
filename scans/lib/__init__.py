"""Small helpers that know nothing of cheques."""
