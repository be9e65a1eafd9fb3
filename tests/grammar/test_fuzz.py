"""Damaged grammars either load and parse, or raise `FstsluError`."""

import random
import re

import pytest

import fstslu

SEEDS = {
    "g.gram": """#JSGF V1.0 UTF-8 en;
grammar g;
import <other.*>;
skip please;
/** @example set [five](n=5) */
public <set> = set 1..9 {n} [<room> {room=1}]+ | (/2/ go | /1/ run) <ANY> {what} && "right now" <more>*;
list <room> = hall {=h} | [big] den;
list <file> = "names.txt";
<loop> = again <file> <NULL> [<loop>];
""",
    "g.yaml": """language: en
intents:
  Set:
    data:
      - sentences: ["set {n} [<in> {room:area}]", "(go;{what}) {1..9,2:m} light[s]"]
        slots: {a: 1}
        requires_context: {area: {slot: true}}
        excludes_context: {domain: [fan]}
        lists: {n: {range: {from: 1, to: 9, step: 1, fractions: halves, multiplier: 2}}}
lists:
  what: &w {wildcard: true}
  other: *w
  room:
    values: [den, {in: "hall[way]", out: 3, context: {domain: x}}]
expansion_rules: {in: "(in|at)"}
skip_words: [please]
""",
    "g.ini": """[Set]
level = (1..9,2 | low:1){n!int}
set <level> [in $room{room}] (:x){a:b}
\\[please] go <Set.level> $rhasspy/number,1,5
""",
}
PARTS = [
    *'()[]{}<>|;:=*+/\\"$!&#,.-@~ \n\t\0',
    "..",
    "&&",
    "/*",
    "1e999",
    "0",
    "é",
    "\u0301",
    "²",
    "٣",
    "9" * 400,
]
PARTS += ["null", "[]", "{}", "<<", "\\ud800", "\u2028", "😀", ".inf", "true"]


def damaged(text, draw):
    tokens = re.findall(r"\w+|.", text, re.DOTALL)
    for _ in range(draw.choice((1, 1, 2, 4))):
        at = draw.randrange(len(tokens))
        new = draw.choice(([], [draw.choice(PARTS)], [draw.choice(tokens)]))
        tokens[at : at + draw.choice((0, 1, 1, 3))] = new
    return "".join(tokens)


@pytest.mark.filterwarnings("ignore::fstslu.FstsluWarning")
@pytest.mark.parametrize("name", SEEDS)
def test_damaged_grammars(write, model_of, name, capfd):
    write("other.gram", "grammar other; public <more> = more;")
    write("names.txt", "Ada -> 1")
    write("slots/room", "den\n(big hall):hall")
    assert model_of(SEEDS[name], name).parse("set 5", context={"area": "den"}).intent
    loaded = 0
    for seed in range(300):
        text = damaged(SEEDS[name], random.Random(seed))
        try:
            # A language without built-in categories loads faster.
            model = model_of(text, name, language="de")
        except fstslu.FstsluError as error:
            assert str(error), text
            continue
        loaded += 1
        for sentence in ("set 5 in den", "go home 3 lights right now"):
            assert model.parse(sentence, context={"area": "den"}).text == sentence
    assert 10 < loaded < 290
    assert not capfd.readouterr().err
