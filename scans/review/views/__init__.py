"""The pages on which cheques are decided."""
