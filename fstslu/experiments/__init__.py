"""Experiments on a corpus, and their reports."""
