"""Grammars: one syntax tree, a reader for each notation, one compiler, and the matcher."""
