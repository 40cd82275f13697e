"""The simpy loops that know the true costs: `solve` and scenarios."""
