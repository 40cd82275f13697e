"""Live simulations that are found by name."""
