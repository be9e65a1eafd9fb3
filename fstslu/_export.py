"""A model's static transducers as OpenFst files with symbols, and its language models as ARPA files."""

import re
from collections.abc import Iterator
from pathlib import Path

from fstslu._io.files import FilePath, write_together
from fstslu.errors import FstsluError, InputError
from fstslu.grammar.export import labelled_fst
from fstslu.lattice.openfst import symbol_table
from fstslu.model import Model
from fstslu.systems.generative import Generative

# At four bytes a character, this still fits a file system's limit on a name.
_LONGEST_INTENT = 50


def export_model(model: Model, folder: FilePath) -> list[Path]:
    """Write the files into a folder, which is made if need be. Returns their paths."""
    files = {Path(folder, name): data for name, data in _files(model)}
    if not files:
        raise FstsluError(
            f"the model has no static transducers, only {', '.join(model.systems)};"
            " train one with sfst, mt, a grammar or recogniser output"
        )
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(str(folder), f"cannot make the folder: {error.strerror or error}") from error
    with write_together() as create:
        for path, data in files.items():
            with create(path) as file:
                file.write(data)
    return list(files)


def _files(model: Model) -> Iterator[tuple[str, bytes]]:
    decoder, setting = model.internals()
    if setting.grammar and setting.grammar.templates:
        yield "grammar.fst", labelled_fst(setting.grammar).write_to_string()
    if (rescorer := decoder.rescorer) and len(rescorer.corrections.rules):
        # Ids start at 2, so a filler takes the label 1.
        symbols = symbol_table("words", ["<edge>", *rescorer.words])
        fst = rescorer.corrections.fst(rescorer.word_count)
        yield "confusions.fst", fst.set_input_symbols(symbols).set_output_symbols(symbols).write_to_string()
    for system in decoder.systems:
        if isinstance(system, Generative):
            for name, fst in zip(system.transducer_names, system.labelled_fsts(), strict=True):
                yield f"{name}.fst", fst.write_to_string()
            yield from _language_models(system)


def _language_models(system: Generative) -> Iterator[tuple[str, bytes]]:
    for group, intent in enumerate(system.tag_lm.alphabet.group_names):
        # An intent may be called anything. The number keeps apart those that come out alike.
        plain = re.sub(r"[^\w-]+", "_", intent.removeprefix("intent:"))[:_LONGEST_INTENT]
        text = "".join(f"{line}\n" for line in system.tag_lm.arpa(group))
        yield f"{system.transducer_names[1]}.{group}.{plain}.arpa", text.encode()
