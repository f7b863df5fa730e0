"""The pages of the audit trail, and those on what is kept."""
