"""Corpora in YAML and JSON documents, Rasa's and Snips's, of which several files make one corpus."""

import os
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from fstslu._io.yaml_tree import Item, read_documents
from fstslu.corpus.definitions import Definitions
from fstslu.corpus.formats.rasa import is_rasa, read_rasa
from fstslu.corpus.formats.snips import Example, finish_examples, is_snips, read_snips
from fstslu.corpus.parse import Utterance
from fstslu.errors import FstsluWarning, InputError, suggestion

_DOCUMENT_SUFFIXES = (".yml", ".yaml", ".json")
_OTHER_CORPORA = (".md", ".csv", ".tsv", ".jsonl", ".conll")
_OTHER_RASA_KEYS = frozenset({"stories", "rules", "responses", "intents", "pipeline", "policies"})


def read_corpus_documents(documents: Iterable[Item], among_others: bool = False) -> list[Utterance]:
    """The examples, each with what all the documents define. `among_others`, foreign ones are passed over."""
    definitions, utterances, examples = Definitions(), list[Utterance](), list[Example]()
    for document in documents:
        keys = document.value if isinstance(document.value, dict) else {}
        if is_rasa(document):
            utterances += read_rasa(document, definitions)
        elif is_snips(document):
            examples += read_snips(document, definitions)
        elif "rasa_nlu_data" in keys:
            raise InputError(
                document.file, "this is Rasa's old JSON; `rasa data convert nlu` makes YAML of it"
            )
        elif not document.is_null and _OTHER_RASA_KEYS.isdisjoint(keys):
            hint = next(filter(None, (suggestion(key, ["nlu", "utterances"]) for key in keys)), "")
            if hint or not among_others:
                cause = "expected Rasa's key `nlu`, or a Snips data set, intent or entity"
                raise InputError(document.place, cause + hint)
    utterances += finish_examples(examples, definitions)
    return [replace(line, definitions=definitions) for line in utterances] if definitions else utterances


def documents_in(folder: Path) -> Iterator[Item]:
    """The documents in a folder and below it. Of a Rasa project, only `data` is for training."""
    if (folder / "data").is_dir() and any((folder / it).exists() for it in ("config.yml", "domain.yml")):
        folder /= "data"
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(name for name in names if not name.startswith(".")):
            path = os.path.join(parent, name)
            if name.lower().endswith(_DOCUMENT_SUFFIXES):
                yield from read_documents(path)
            elif name.lower().endswith(_OTHER_CORPORA) and not name.lower().startswith("readme"):
                message = f"{path}: the file is not read, since a folder gives only its YAML and JSON"
                warnings.warn(message, FstsluWarning, stacklevel=2)
