"""English sentences with one made-up recogniser slip each.

Sound-alike words come from PocketSphinx's dictionary, one phone away at most, and are drawn by its
language model. So they owe nothing to fstslu's own idea of what sounds alike.
"""

import math
import re
from collections import defaultdict
from functools import cache
from pathlib import Path
from random import Random

import pocketsphinx

FILLERS = ["uh", "um", "er", "hmm", "like", "well", "you know", "okay"]
ARTICLES = {"the", "a", "an", "my"}
MODEL = Path(pocketsphinx.get_model_path()) / "en-us"


@cache
def _dictionary() -> tuple[dict[str, list[str]], dict[str, set[str]]]:
    """Each word's patterns (its phones with at most one hidden), and the words of each pattern."""
    patterns, words = defaultdict(list), defaultdict(set)
    for line in (MODEL / "cmudict-en-us.dict").read_text(encoding="utf-8").splitlines():
        word, *phones = line.split()
        if word.isalpha():
            for at in range(len(phones) + 1):
                for rest in (phones[at:], phones[at + 1 :]):
                    patterns[word].append(" ".join([*phones[:at], "?", *rest]))
                    words[patterns[word][-1]].add(word)
    return patterns, words


@cache
def _sound_alikes(word: str) -> dict[str, float]:
    patterns, words = _dictionary()
    near = sorted({other for pattern in patterns[word] for other in words[pattern]} - {word})
    # One phone is most of a short word, so there only a true homophone counts.
    if len(patterns[word]) <= 6:
        near = [other for other in near if patterns[other] == patterns[word]]
    return {other: math.sqrt(1.0001 ** _language_model().prob([other])) for other in near}


@cache
def _language_model() -> pocketsphinx.NGramModel:
    return pocketsphinx.NGramModel.readfile(str(MODEL / "en-us.lm.bin"))


def with_slip(text: str, free_text: list[str], random: Random) -> tuple[str, str]:
    """The kind of slip and the text with it. `free_text` is left alone, since nothing could restore it."""
    words = text.split()
    kept = {word.lower() for phrase in free_text for word in phrase.split()}
    places = [at for at, word in enumerate(words) if re.sub(r"\W", "", word.lower()) not in kept]
    choices = {
        "filler": places,
        "dropped article": [at for at in places if words[at].lower() in ARTICLES],
        "sound-alike": [at for at in places if sum(_sound_alikes(words[at].lower()).values()) > 0],
    }
    kind = random.choice([kind for kind, found in choices.items() if found])
    at = random.choice(choices[kind])
    if kind == "filler":
        words.insert(at, random.choice(FILLERS))
    elif kind == "dropped article":
        del words[at]
    else:
        near = _sound_alikes(words[at].lower())
        words[at] = random.choices(list(near), list(near.values()))[0]
    return kind, " ".join(words)
