"""What is on a printed page, in millimetres."""
