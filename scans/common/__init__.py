"""What every step shares: errors, permissions, locks, the trail and its words."""
