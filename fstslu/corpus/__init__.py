"""Concepts, parses and labelled utterances, and their file formats."""

from fstslu.corpus.parse import Concept, Parse, Utterance

__all__ = ["Concept", "Parse", "Utterance"]
