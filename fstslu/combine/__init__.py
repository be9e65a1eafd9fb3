"""Combining systems: ROVER on their best sequences, and voting on their lattices."""
