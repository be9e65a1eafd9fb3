"""Recogniser output: weighing its strings for the domain, and summing what they mean."""
