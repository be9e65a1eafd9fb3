"""A model's static transducers as OpenFst files with symbols, and its language models as ARPA files."""

import math
import re
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pynini

from fstslu._io.files import FilePath, write_together
from fstslu.errors import FstsluError, FstsluWarning, InputError
from fstslu.features.tagset import CLOSE_LABEL, FIRST_OPEN_LABEL
from fstslu.features.templates import ALONE, FIRST, LAST, unpack
from fstslu.features.vocabulary import BOUNDARY
from fstslu.grammar.export import labelled_fst
from fstslu.grammar.flattening import UNKNOWN_WORD, flat_fst
from fstslu.lattice import Graph, Word
from fstslu.lattice.graph import INPUT, OUTPUT, SOURCE, TARGET
from fstslu.lattice.openfst import from_fst, symbol_table
from fstslu.model import Model
from fstslu.systems.generative import Generative
from fstslu.systems.generative.alphabet import PARTS
from fstslu.systems.generative.input_fst import SAID, EncodedLattice, chain
from fstslu.systems.generative.tagged import split_keys

# At four bytes a character, this still fits a file system's limit on a name.
_LONGEST_INTENT = 50
# Stands for `<unk>` before the unknown-word model: it has letters, and no affix that a corpus has.
_UNSEEN = "ꝗ" * 6
# A word keeps the guesses within this of its best. Each costs an arc for every word and intent.
_GUESS_BEAM = 4.0
# Wide enough for every intent, yet its exponential is above zero.
_EVERY_INTENT = 600.0
_UNKNOWN_LABEL = 1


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
    if static := [system for system in decoder.systems if isinstance(system, Generative)]:
        yield "model.fst", _static_fst(static[0]).write_to_string()
    elif setting.grammar and setting.grammar.templates:
        try:
            yield "model.fst", flat_fst(setting.grammar).write_to_string()
        except FstsluError as error:
            warnings.warn(f"model.fst is not written: {error}", FstsluWarning, stacklevel=2)


def _language_models(system: Generative) -> Iterator[tuple[str, bytes]]:
    for group, intent in enumerate(system.tag_lm.alphabet.group_names):
        # An intent may be called anything. The number keeps apart those that come out alike.
        plain = re.sub(r"[^\w-]+", "_", intent.removeprefix("intent:"))[:_LONGEST_INTENT]
        text = "".join(f"{line}\n" for line in system.tag_lm.arpa(group))
        yield f"{system.transducer_names[1]}.{group}.{plain}.arpa", text.encode()


def _static_fst(system: Generative) -> pynini.Fst:
    """`words ∘ lexicon ∘ language model`, from words and `<unk>` to the output labels of a concept lattice.

    A bare tag stands for thousands of words, which every history would repeat. So they share one state,
    reached by a second label of the token, on which the language model forgets all that came before.
    """
    alphabet, tags, labels = system.tag_lm.alphabet, system.tag_lm.tags, system.frontend.labels
    intent_ids, symbols, _ = split_keys(alphabet, np.append(0, system.tag_lm.keys))
    is_start = symbols >= alphabet.first_group
    is_bare = (symbols >= alphabet.first_guess) & ~is_start
    places = np.where(tags, (tags - 1) % PARTS, -1)

    arcs, costs, finals, _ = from_fst(system.lexicon)
    homes = arcs[is_start[arcs[:, OUTPUT]], TARGET]
    is_guess = (arcs[:, INPUT] >= alphabet.first_guess) & (arcs[:, INPUT] < alphabet.first_group)
    # A guess inside a phrase would repeat the words too, so it gets a symbol that only `<unk>` offers.
    arcs[is_guess & ~np.isin(arcs[:, :2], homes).all(axis=1), INPUT] += alphabet.size
    arcs, costs, finals, _ = from_fst(_words_fst(system) @ _fst(arcs, costs, finals).arcsort("ilabel"))
    is_unknown, homes = arcs[:, INPUT] == _UNKNOWN_LABEL, arcs[is_start[arcs[:, OUTPUT]], TARGET]
    # The lowest bit of an input label says, through the composition, that its word closes a concept.
    arcs[:, INPUT] = 2 * arcs[:, INPUT] + np.isin(places[arcs[:, OUTPUT]], (ALONE, LAST))
    shared = np.flatnonzero(is_bare[arcs[:, OUTPUT]] & np.isin(arcs[:, :2], homes).all(axis=1) & ~is_unknown)
    tokens, firsts, numbers = np.unique(arcs[shared, OUTPUT], return_index=True, return_inverse=True)
    added = [
        arcs[shared[firsts], SOURCE],
        len(finals) + np.arange(len(tokens)),
        0 * tokens,
        tokens + len(tags),
    ]
    arcs[shared, SOURCE], arcs[shared, OUTPUT] = len(finals) + numbers, 0
    lexicon = pynini.statemap(_fst(arcs, costs, finals, added), "arc_sum")

    arcs, costs, finals, _ = from_fst(system.language_model)
    # The unigrams' states come first, so a token's first arc leads to the history of that token alone.
    _, firsts, numbers = np.unique(arcs[:, INPUT], return_index=True, return_inverse=True)
    forgetting, bare = arcs.copy(), is_bare[arcs[:, INPUT]]
    forgetting[:, TARGET], forgetting[:, INPUT] = arcs[firsts[numbers], TARGET], arcs[:, INPUT] + len(tags)
    language_model = _fst(np.vstack([arcs, forgetting[bare]]), np.append(costs, costs[bare]), finals)
    composed = lexicon.arcsort("olabel") @ language_model.arcsort("ilabel")

    arcs, costs, finals, _ = from_fst(composed)
    opens = np.where(np.isin(places, (ALONE, FIRST)), FIRST_OPEN_LABEL + (tags - 1) // PARTS, 0)
    arcs[:, OUTPUT] = np.where(is_start, labels.intent_labels[intent_ids], opens)[arcs[:, OUTPUT]]
    closing = arcs[:, INPUT] % 2 == 1
    targets, numbers = np.unique(arcs[closing, TARGET], return_inverse=True)
    arcs[:, INPUT], arcs[closing, TARGET] = arcs[:, INPUT] // 2, len(finals) + numbers
    added = [len(finals) + np.arange(len(targets)), targets, 0 * targets, 0 * targets + CLOSE_LABEL]
    fst = _fst(arcs, costs, finals, added).arcsort("ilabel")
    fst.set_input_symbols(symbol_table("words", [UNKNOWN_WORD, *system.frontend.vocabulary.words]))
    return fst.set_output_symbols(symbol_table("marks", (mark.symbol for mark in labels.marks[1:])))


def _words_fst(system: Generative) -> pynini.Fst:
    """From `<unk>` and the words to what decoding offers the lexicon, with a state for each intent.

    The lexicon's costs lack `-log P(word | intent)`. With it the intents compete without the classifier.
    """
    alphabet, vocabulary = system.tag_lm.alphabet, system.frontend.vocabulary
    words = [Word(word, word, 0, len(word), True) for word in (_UNSEEN, *vocabulary.words)]
    records = b"".join(vocabulary.encode_path(words, it, ()) for it in ([1], range(2, len(words) + 1)))
    heard = EncodedLattice(*unpack(records), *chain(len(words)))
    offered, steps = system.input_builder(heard, _EVERY_INTENT, system.weights.guesses)
    arcs, costs, _, _ = from_fst(offered)
    starts, said = arcs[:, SOURCE] == 0, steps[arcs[:, INPUT], SAID].astype(int)
    branches = np.searchsorted(
        arcs[starts, TARGET], np.where(starts, arcs[:, TARGET], arcs[:, SOURCE]), "right"
    )
    intent_ids, said = said[starts][branches - 1], np.where(starts, 0, said)

    best = np.full(len(steps), math.inf)
    np.minimum.at(best, arcs[:, INPUT], costs)
    kept = (
        (costs <= best[arcs[:, INPUT]] + _GUESS_BEAM)
        | (arcs[:, OUTPUT] <= alphabet.first_guess)
        | (said == _UNKNOWN_LABEL)
    )

    # A word's label is its id, and `<unk>` takes that of the boundary, which is never counted.
    # Witten-Bell smoothing towards the words of all intents, where `<unk>` counts as the words seen once.
    counts = np.abs(system.unknown_words.counts).astype(float)
    pooled, types = counts.sum(axis=0), np.count_nonzero(counts, axis=1)[:, None] + 1
    pooled[_UNKNOWN_LABEL] = np.count_nonzero(pooled == 1)
    chances = (counts + types * (pooled + 1) / (pooled + 1).sum()) / (
        counts.sum(axis=1, keepdims=True) + types
    )
    costs -= np.log(chances)[intent_ids, said] * (said > 0)
    # Out of scope is an intent even where it has no examples.
    kept &= counts.any(axis=1)[intent_ids] | (not counts.any())

    last = alphabet.group_count + 1
    targets = np.where(arcs[:, OUTPUT] == BOUNDARY, last, branches)
    arcs = np.column_stack([branches * ~starts, targets, said, arcs[:, OUTPUT]])
    inner = kept & (said == _UNKNOWN_LABEL)
    arcs, costs = (
        np.vstack([arcs[kept], arcs[inner] + [0, 0, 0, alphabet.size]]),
        np.append(costs[kept], costs[inner]),
    )
    return _fst(arcs, costs, np.append(np.full(last, math.inf), 0.0))


def _fst(
    arcs: np.ndarray, costs: np.ndarray, finals: np.ndarray, added: Sequence[np.ndarray] = ()
) -> pynini.Fst:
    """State 0 starts. `added` are the columns of more arcs, each of which is free and has one new state."""
    if added:
        arcs, costs = np.vstack([arcs, np.column_stack(added)]), np.pad(costs, (0, len(added[0])))
        finals = np.pad(finals, (0, len(added[0])), constant_values=math.inf)
    return Graph.from_unsorted(arcs, costs, finals).to_fst()
