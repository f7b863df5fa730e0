"""What an auditor reads and takes away: the trail, evidence packs and backups."""
