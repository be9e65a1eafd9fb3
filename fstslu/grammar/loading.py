"""From paths to one checked syntax tree."""

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

from fstslu._io.files import FilePath
from fstslu.errors import FstsluError, InputError
from fstslu.grammar.builtin import VALUE_KINDS, language_folder
from fstslu.grammar.notations import jsgf
from fstslu.grammar.syntax import Class, Node, Syntax

_SUFFIXES = {".ini": "rhasspy", **dict.fromkeys((".yaml", ".yml", ".json"), "hassil")}
_SUFFIXES |= dict.fromkeys(jsgf.SUFFIXES, "jsgf")


def read_grammars(
    paths: Iterable[FilePath],
    language: str | None = None,
    classes: Collection[str] = (),
    categories: bool = True,
) -> Syntax:
    """Read files, and the grammar files in folders. The language is the one given, or the files', or English.

    `classes` names the FSTs that the caller registers. Raises a `GrammarError` with every problem found.
    """
    syntax = Syntax(language)
    readers: dict[str, Any] = {"jsgf": jsgf.JsgfReader(syntax)}
    files = list(dict.fromkeys(file for path in paths for file in _files_at(path)))
    for file in files:
        notation = _SUFFIXES[file.suffix.lower()]
        if notation not in readers:
            readers[notation] = _new_reader(notation, syntax)
        with syntax.noting_problems():
            readers[notation].add(file)
    syntax.language = syntax.language or "en"
    folder = language_folder(syntax.language)
    provided: dict[str, Node] = {
        kind: Class("value", kind) for kind in (VALUE_KINDS if folder else ["number"])
    }
    if folder and categories:
        provided = readers["jsgf"].library(folder / "categories.gram") | provided
    provided |= {name: Class("fst", name) for name in classes}
    for reader in readers.values():
        reader.finish(provided)
    if files and not syntax.templates and not syntax.lists and not syntax.problems:
        syntax.problems.append(
            InputError(str(files[0]), "the grammar has no intent: no public rule or sentence")
        )
    syntax.raise_problems()
    return syntax


def _new_reader(notation: str, syntax: Syntax) -> Any:
    from fstslu.grammar.notations import hassil, rhasspy

    return (hassil.HassilReader if notation == "hassil" else rhasspy.RhasspyReader)(syntax)


def _files_at(given: FilePath) -> list[Path]:
    try:
        path = Path(given)
    except TypeError:
        raise FstsluError(f"a grammar is given by its path, not as a {type(given).__name__}") from None
    known = ", ".join(sorted(_SUFFIXES))
    if path.is_dir():
        files = [
            file for file in sorted(path.rglob("*")) if file.suffix.lower() in _SUFFIXES and file.is_file()
        ]
        files = [
            file for file in files if not any(part.startswith(".") for part in file.relative_to(path).parts)
        ]
        # A Rhasspy profile keeps its settings beside its sentences, in JSON and YAML.
        files = [file for file in files if file.name == "sentences.ini" or file.parent.name == "intents"] * (
            path / "sentences.ini"
        ).is_file() or files
        if not files:
            raise InputError(str(path), f"the folder has no grammar file ({known})")
        return files
    if not path.exists():
        raise InputError(str(path), "there is no such grammar file")
    if path.suffix.lower() not in _SUFFIXES:
        raise InputError(str(path), f"unknown kind of grammar; its name must end in one of {known}")
    return [path]
