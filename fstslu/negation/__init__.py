"""Negation: its scope in a sentence, and the classes of a recogniser's paths."""
