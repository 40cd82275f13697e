"""Small networks that are found by name."""
