"""What an administrator tells a desk that was restored from a backup."""
