"""What a classifier can do about an attack."""
