"""A grammar as a file for other tools: an OpenFst transducer, or plain JSGF."""

import json
import re
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from fstslu._io.files import FilePath, read_lines, write_atomically
from fstslu.errors import InputError
from fstslu.grammar.building import build_grammar
from fstslu.grammar.compiled import Grammar
from fstslu.grammar.notations.jsgf import SUFFIXES
from fstslu.grammar.plain_jsgf import plain_jsgf
from fstslu.grammar.syntax import Syntax
from fstslu.grammar.transducer import CLOSE, END, Output
from fstslu.lattice import openfst

if TYPE_CHECKING:
    import pynini


def export_grammar(syntax: Syntax, path: FilePath, dictionary: FilePath | None = None) -> None:
    """Write the form that the name ends in. JSGF keeps only the words in the pronouncing `dictionary`."""
    suffix = Path(path).suffix.lower()
    if suffix in SUFFIXES:
        known = None if dictionary is None else _dictionary_words(dictionary)
        data = plain_jsgf(syntax, known).encode()
    elif suffix != ".fst":
        raise InputError(str(path), "the name must end in .fst for OpenFst, or in .gram for JSGF")
    elif dictionary is not None:
        raise InputError(str(path), "a dictionary is only for JSGF, whose name ends in .gram")
    else:
        data = labelled_fst(build_grammar(syntax)).write_to_string()
    with write_atomically(path) as file:
        file.write(data)


def labelled_fst(grammar: Grammar) -> "pynini.Fst":
    """A copy of the sentence transducer with symbol tables, sorted by input. A class stays one arc."""
    sentences = grammar.sentences
    names = [unspaced(_output_symbol(output, grammar)) for output in sentences.outputs]
    outputs = openfst.symbol_table("concepts", dict.fromkeys(names))
    fst = sentences.fst.copy()
    # The templates of one intent share its symbol.
    if names:
        fst.relabel_pairs(opairs=[(label, outputs.find(name)) for label, name in enumerate(names, 1)])
    fst.set_input_symbols(openfst.symbol_table("words", map(unspaced, sentences.symbols)))
    return fst.set_output_symbols(outputs).arcsort("ilabel")


def _output_symbol(output: Output, grammar: Grammar) -> str:
    if output[0] == END:
        return f"intent:{grammar.templates[output[1]].intent}"
    if output[0] != CLOSE:
        return str(output[0])
    _, name, value, converters = output
    given = "" if value is None else "=" + json.dumps(json.loads(value), ensure_ascii=False)
    return f"close:{name}{given}" + "".join(f"!{converter}" for converter in converters)


def unspaced(symbol: str) -> str:
    """OpenFst's text formats split on white space."""
    return re.sub(r"\s", lambda found: quote(found[0]), symbol)


def _dictionary_words(path: FilePath) -> frozenset[str]:
    return frozenset(word for _, line in read_lines(path) for word in line.split()[:1])
