"""Concepts, parses and labelled utterances, and their file formats."""

from fstslu.corpus.formats import read_corpora, read_corpus, write_corpus
from fstslu.corpus.formats.jsonl import read_extras, read_json_lines
from fstslu.corpus.parse import Concept, Parse, Utterance, check_spans

__all__ = [
    "Concept",
    "Parse",
    "Utterance",
    "check_spans",
    "read_corpora",
    "read_corpus",
    "read_extras",
    "read_json_lines",
    "write_corpus",
]
