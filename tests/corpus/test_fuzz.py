"""Damaged files give a sound corpus or an `FstsluError`, and whatever is read can be converted."""

import os
import random
from contextlib import suppress

import pytest

from fstslu import FstsluError
from fstslu.corpus import check_spans, read_corpus
from fstslu.corpus.checking import check_corpus
from fstslu.corpus.conversion import FORMATS, convert_corpus

ROUNDS = int(os.environ.get("FSTSLU_FUZZ_ROUNDS", 120))
INLINE = {
    "a.jsonl": '{"id": 1, "text": "to Lyon", "intent": "go", "now": "2027-01-02", "concepts": [{"name": "c", '
    '"start": 3, "end": 7, "value": 1}], '
    '"definitions": {"patterns": {"c": ["a+"]}, "lists": {"c": ["x"]}}}\n',
    "massive.jsonl": '{"partition": "train", "intent": "a", "utt": "at six", '
    '"annot_utt": "at [time : six]"}\n',
    "a.conll": "# text = Rain today?\n# intent = a\n1\tRain\ta\tB-sky\n2\ttoday\ta\tI-sky\n\n1\thi\tb\tO\n",
    "a.tsv": "id\ttext\tintent\tnow\n1\t[a](b=1) c\td\t2027-01-02\n",
    "media.csv": "ID,duration,wrd\nu1,1.5,pour <nuit> deux nuits >\n",
    "seq.out": "O B-city I-city\nO\n",
    "a.xml": '<?xml version="1.0" encoding="UTF-8"?><d><dialogue><turn speaker="spk"><semAnnotation '
    'withContext="false"><sem concept="n" value="2"><transcription>deux</transcription></sem>'
    "</semAnnotation></turn></dialogue></d>",
}
PIECES = [
    *"[](){}\"':,;-#|>&*=\\\t\n \0\x85\u2028\ufeffé",
    *("null", "[]", "{}", '""', "1e999", "\\ud800", "\n---\n", "&a ", "*a", "<<: ", "9" * 5000, "[" * 300),
]


def damaged(data, chance):
    for _ in range(chance.choice([1, 1, 2, 4])):
        at, source = chance.randrange(len(data) + 1), chance.randrange(len(data) + 1)
        piece = chance.choice([b"", data[source : source + 20], *2 * [chance.choice(PIECES).encode()]])
        data = data[:at] + piece + data[at + chance.choice([0, 0, 1, 3, 12]) :]
    return data


@pytest.mark.filterwarnings("ignore::fstslu.FstsluWarning")
@pytest.mark.parametrize("name", ["nlu.yml", "snips.yaml", "snips.json", "sheet.csv", *INLINE])
def test_damaged_files(samples, write, tmp_path, name):
    chance, path = random.Random(name), tmp_path / name
    sound = INLINE[name].encode() if name in INLINE else (samples / name).read_bytes()
    write("seq.in", "to new york", "hi")
    for _ in range(ROUNDS):
        path.write_bytes(damaged(sound, chance))
        try:
            lines = read_corpus(path)
        except FstsluError as error:
            assert str(tmp_path) in str(error)
            continue
        for line in lines:
            check_spans(line, line.place)
        check_corpus(lines, lines)
        if (to := chance.choice([*FORMATS, *[""] * 8])) != "":
            with suppress(FstsluError):
                convert_corpus(lines, tmp_path / f"as-{to}", to)
