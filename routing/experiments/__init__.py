"""Replications, comparisons and the reproductions of the papers."""
