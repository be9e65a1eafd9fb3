"""From a word lattice to parses."""
