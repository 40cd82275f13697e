"""Route learners. They see the topology and their own observations, never a distribution."""
