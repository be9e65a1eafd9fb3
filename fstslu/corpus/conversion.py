"""Writing a corpus in any format, and saying what the format could not hold.

Nothing is predicted: the file is read back and compared, so the report cannot drift from the writers.
"""

import os
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

from fstslu._io.files import FilePath, temporary_folder, write_together
from fstslu.corpus.definitions import BUILT_IN_KINDS, Definitions, definitions_of, entries_by_type, key_of
from fstslu.corpus.formats import read_corpus, write_corpus
from fstslu.corpus.formats.conll import write_conll
from fstslu.corpus.formats.rasa import write_rasa
from fstslu.corpus.formats.seq_folder import write_seq_folder
from fstslu.corpus.formats.sheets import write_sheet
from fstslu.corpus.formats.snips import write_snips_json, write_snips_yaml
from fstslu.corpus.parse import Utterance
from fstslu.errors import FstsluError, FstsluWarning, InputError, suggestion


class _Format(NamedTuple):
    """`write` gives a file's text, or a folder's texts by name. One `by_intent` groups the lines."""

    suffixes: tuple[str, ...]
    write: Callable[[Sequence[Utterance], Definitions], str | dict[str, str]]
    by_intent: bool = False


# An extension means the first format that has it.
_FORMATS = {
    "csv": _Format((".csv",), lambda lines, _: write_sheet(lines, ",")),
    "tsv": _Format((".tsv",), lambda lines, _: write_sheet(lines, "\t")),
    "rasa": _Format((".yml", ".yaml"), write_rasa, by_intent=True),
    "snips-json": _Format((".json",), write_snips_json, by_intent=True),
    "snips-yaml": _Format((".yaml",), write_snips_yaml, by_intent=True),
    "conll": _Format((".conll", ".bio", ".iob", ".iob2"), lambda lines, _: write_conll(lines)),
    "seq": _Format(("",), lambda lines, _: write_seq_folder(lines)),
}
FORMATS = ("jsonl", *_FORMATS)


def format_for(path: FilePath, name: str | None = None) -> str:
    """The format of this name, or else the one that the path's extension or final slash means."""
    if name is not None:
        if name not in FORMATS:
            hint = suggestion(name, FORMATS) or f"; the formats are {', '.join(FORMATS)}"
            raise FstsluError(f"unknown corpus format {name!r}{hint}")
        return name
    if os.fspath(path).endswith(os.sep):
        return "seq"
    if (suffix := Path(path).suffix.lower()) in (".jsonl", ".ndjson"):
        return "jsonl"
    for known, form in _FORMATS.items():
        if suffix and suffix in form.suffixes:
            return known
    cause = f"the name does not say which format to write; choose from {', '.join(FORMATS)}"
    raise InputError(os.fspath(path), cause)


def convert_corpus(lines: Sequence[Utterance], path: FilePath, to: str | None = None) -> list[str]:
    """Write a corpus in one of `FORMATS`, and return a sentence for each kind of thing that was lost."""
    if (to := format_for(path, to)) == "jsonl":
        write_corpus(lines, path)
        return []
    form, kept = _FORMATS[to], [line for line in lines if line.text.strip()]
    if not kept:
        raise InputError(os.fspath(path), "there is no utterance with words to write")
    report = list(counted("utterances without words", [line for line in lines if not line.text.strip()]))
    if form.by_intent:
        order = {name: at for at, name in enumerate(dict.fromkeys(map(_intent_name, kept)))}
        kept.sort(key=lambda line: order[_intent_name(line)])
    is_named = form.by_intent or (to == "seq" and any(map(attrgetter("has_intent_label"), kept)))
    named = [replace(line, intent=_intent_name(line)) for line in kept] if is_named else kept
    written = form.write(named, definitions_of(lines))
    back = _read_back(written, form.suffixes[0], len(kept), os.fspath(path))
    with write_together() as create:
        for file, data in _files(written, Path(path)):
            with create(file) as stream:
                stream.write(data)
    return report + losses(kept, back)


def _intent_name(line: Utterance) -> str:
    return line.intent or ("out_of_scope" if line.out_of_scope else "unlabelled")


def _files(written: str | dict[str, str], path: Path) -> Iterator[tuple[Path, bytes]]:
    if isinstance(written, str):
        yield path, written.encode()
        return
    try:
        path.mkdir(exist_ok=True)
    except OSError as error:
        raise InputError(str(path), f"cannot make the folder: {error.strerror}") from None
    if "label" not in written and (path / "label").exists():
        raise InputError(str(path / "label"), "the corpus has no intents, but would be read with these")
    yield from ((path / name, text.encode()) for name, text in written.items())


def _read_back(written: Any, suffix: str, count: int, name: str) -> list[Utterance]:
    with temporary_folder() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore", FstsluWarning)
        for file, data in _files(written, draft := Path(folder, f"corpus{suffix}")):
            file.write_bytes(data)
        try:
            back = read_corpus(draft, "all")
        except InputError as error:
            raise InputError(name, f"the format cannot hold this corpus: {error.cause}") from None
    if len(back) != count:
        raise InputError(name, f"the format cannot hold this corpus: {count} lines read back as {len(back)}")
    return back


def _spans(line: Utterance) -> list[tuple[str, str]]:
    return sorted((concept.name, "".join(concept.text.split())) for concept in line.concepts)


_ASPECTS: dict[str, Callable[[Utterance], Any]] = {
    "exact spacing and punctuation": lambda line: line.text,
    "null or missing intents": lambda line: line.intent is None and (line.out_of_scope,),
    "intent names": lambda line: line.intent,
    "concepts' names or words": _spans,
    "ids": lambda line: line.id is not None and str(line.id),
    "confidences": lambda line: {line.confidence, *(it.confidence for it in line.concepts)} - {None},
    "times (`now`)": lambda line: line.now,
    "contexts": lambda line: line.context,
    "lines' own lists": lambda line: line.lists,
}


def losses(lines: Sequence[Utterance], copies: Sequence[Utterance]) -> list[str]:
    """A phrase for each kind of loss, with its count and its first place. The copies keep the order."""
    pairs, report = list(zip(lines, copies, strict=True)), list[str]()
    for what, of in _ASPECTS.items():
        report += counted(what, [line for line, copy in pairs if of(line) and of(line) != of(copy)])
    before, after = _facts(lines), _facts(copies)
    report += counted("concepts' values", [line for line, copy in pairs if _lacks_value(line, copy, after)])
    missing = Counter(fact[0] for fact in before.keys() - after.keys())
    report += (f"{kind} ({count:,})" for kind, count in sorted(missing.items()))
    return report


def counted(what: str, lines: Sequence[Utterance]) -> Iterator[str]:
    """The phrase for a loss on these lines, if there are any."""
    if lines:
        first = f", first at {lines[0].place}" if lines[0].place else ""
        yield f"{what} ({len(lines):,} utterance{'s' * (len(lines) > 1)}{first})"


def _facts(lines: Sequence[Utterance]) -> dict[tuple[str, ...], Any]:
    """The definitions by their effect on each concept, however a format names and shares them."""
    definitions, facts = definitions_of(lines), dict[tuple[str, ...], Any]()
    concepts = {concept.name for line in lines for concept in line.concepts}
    used = {name for concept in concepts for name in definitions.types_of(concept)}
    entries = entries_by_type(lines, definitions)
    for concept in concepts.union(entries.keys() - used, definitions.patterns.keys() - used):
        for name in definitions.types_of(concept):
            if name in BUILT_IN_KINDS:
                facts["built-in types", concept, name] = None
            for pattern in definitions.patterns.get(name, ()):
                facts["regexes", concept, pattern] = None
            for text, value in entries.get(name, {}).items():
                facts["list entries", concept, key_of(text)] = value
    for groups in definitions.synonyms.values():
        for value, texts in groups.items():
            facts |= {("synonyms", key_of(text), value): None for text in texts if text != value}
    if definitions.language not in (None, "en"):
        facts["the language", str(definitions.language)] = None
    return facts


def _lacks_value(line: Utterance, copy: Utterance, facts: dict[tuple[str, ...], Any]) -> bool:
    """A value may have become a synonym."""
    held = [(it.name, it.value) for it in copy.concepts]
    return any(
        it.value not in (None, it.text)
        and (it.name, it.value) not in held
        and facts.get(("list entries", it.name, key_of(it.text))) != it.value
        for it in line.concepts
    )
