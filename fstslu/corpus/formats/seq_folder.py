"""A folder of parallel files: words in `seq.in`, their tags in `seq.out`, intents in `label`."""

from collections.abc import Sequence
from pathlib import Path

from fstslu._io.files import read_lines
from fstslu.corpus.formats.conll import join_words, tagged_words, tags_to_concepts
from fstslu.corpus.parse import Utterance
from fstslu.errors import InputError


def role_of(path: Path) -> str:
    """A file's name without the letter case, `.txt` or plural that copies pick up."""
    name = path.name.lower().removesuffix(".txt")
    return "label" if name == "labels" else name


def read_seq_folder(folder: Path) -> list[Utterance]:
    """Read the folder's utterances. Without a `label` file they have no intents."""
    files = _find_files(folder)
    columns = {role: _read_to_last_text(path) for role, path in files.items()}
    sentences = columns["seq.in"]
    for role, lines in columns.items():
        if len(lines) != len(sentences):
            raise InputError(
                f"{files[role]}:{min(len(lines), len(sentences)) + 1}",
                f"the file has {len(lines)} lines, but {files['seq.in'].name} has {len(sentences)}",
            )
    labels = columns.get("label", [("", "")] * len(sentences))
    utterances = []
    for (place, sentence), (tags_place, tag_line), (label_place, intent) in zip(
        sentences, columns["seq.out"], labels, strict=True
    ):
        words, tags = sentence.split(), tag_line.split()
        if len(words) != len(tags):
            raise InputError(tags_place, f"{len(tags)} tags for the {len(words)} words of {place}")
        if not words and not intent:
            continue
        if "label" in files and not intent:
            raise InputError(label_place, f"no intent for the words of {place}")
        text, offsets = join_words(words)
        concepts = tags_to_concepts(tags, text, offsets, tags_place)
        utterances.append(Utterance(text, intent or None, concepts, place=place))
    return utterances


def write_seq_folder(lines: Sequence[Utterance]) -> dict[str, str]:
    """The text of each file, by its name."""
    tagged = list(map(tagged_words, lines))
    files = {
        "seq.in": [" ".join(word for word, _ in row) for row in tagged],
        "seq.out": [" ".join(tag for _, tag in row) for row in tagged],
        "label": [" ".join(line.intent.split()) for line in lines if line.intent],
    }
    return {name: "\n".join(rows) + "\n" for name, rows in files.items() if rows}


def _find_files(folder: Path) -> dict[str, Path]:
    try:
        children = sorted(folder.iterdir())
    except OSError as error:
        raise InputError(str(folder), f"cannot read the folder: {error.strerror}") from error
    files: dict[str, Path] = {}
    for child in children:
        role = role_of(child)
        if role in files:
            raise InputError(str(folder), f"the folder has both {files[role].name} and {child.name}")
        if role in ("seq.in", "seq.out", "label"):
            files[role] = child
    if "seq.in" not in files:
        cause = "the folder has no seq.in, and no YAML or JSON of Rasa or Snips; name a corpus file"
        raise InputError(str(folder), cause)
    if "seq.out" not in files:
        raise InputError(str(folder), "the folder has seq.in but no seq.out")
    return files


def _read_to_last_text(path: Path) -> list[tuple[str, str]]:
    lines = [(place, line.strip()) for place, line in read_lines(path)]
    while lines and not lines[-1][1]:
        lines.pop()
    return lines
