"""Draw true edge costs. Only simulations may use this: a learner never sees a distribution."""
