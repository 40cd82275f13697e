"""Topology as arrays, edge costs and their notation, shortest paths and generators."""
