"""Concepts, parses and labelled utterances, and their file formats."""

from fstslu.corpus.formats import read_corpora, read_corpus, write_corpus
from fstslu.corpus.json_lines import read_json_lines
from fstslu.corpus.parse import Concept, Parse, Utterance
from fstslu.corpus.rows import read_extras
from fstslu.corpus.spans import check_spans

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
