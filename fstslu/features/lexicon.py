"""The lexicons of the training values: which concepts each phrase, and each n-gram of one, has been seen in.

In training, a sentence's own values are left out, so that a model learns how far to trust the others'.
"""

import numpy as np

from fstslu._io.storage import State, array
from fstslu._jit import kernel, subroutine, wide
from fstslu.features.vocabulary import UNKNOWN, WORD

# A row of the lexicon: a phrase's hash, a concept, how often the phrase is inside a value of the concept,
# how often it is the whole value, and how often it occurs at all.
_HASH, _CONCEPT, _INSIDE, _WHOLE, _TOTAL = range(COLUMNS := 5)
# A row of members: a concept, the first and last token, the kind of membership, and its strength.
CONCEPT, FIRST_TOKEN, LAST_TOKEN, KIND, STRENGTH = range(5)
ENTRY, UNIGRAM, BIGRAM, TRIGRAM = range(KINDS := 4)
SHARES, STRENGTHS = 4, 12
"""A strength is `SHARES` times a grade of the count, plus a grade of the share of all occurrences."""
MEMBERS_A_TOKEN = 24
_LONGEST_ENTRY = 32
_LEAST_SHARE = 0.03


@subroutine
def _hashed(following: int, word: int) -> int:
    return (following + word) * 6364136223846793005 + 1442695040888963407


@subroutine
def _short(hashed: int) -> int:
    return ((hashed ^ (hashed >> 29)) * 2685821657736338717 >> 32) & 0x7FFFFFFF


@subroutine
def _tagged_as(tags: np.ndarray, first: int, last: int) -> tuple[int, bool]:
    """The concept that holds the tokens, or -1, and whether they are all of it."""
    for at in range(first + 1, last + 1):
        if tags[at] == 0 or tags[at] % 2:
            return -1, False
    ends = tags[last + 1] == 0 or tags[last + 1] % 2 == 1
    return (tags[first] + 1) // 2 - 1, tags[first] % 2 == 1 and ends


@kernel
def _occurrences(tokens: np.ndarray, tags: np.ndarray) -> np.ndarray:
    """Rows of hash, concept or -1, and 1 for a whole value: for each short phrase and each whole value."""
    rows, count = np.empty((6 * len(tokens), 3), np.int64), 0
    for last in range(len(tokens) - 1):
        hashed = wide(0)
        for first in range(last, max(last - _LONGEST_ENTRY, -1), -1):
            hashed = _hashed(hashed, tokens[first, WORD])
            concept, is_whole = _tagged_as(tags, first, last)
            if last - first < 5 or is_whole:
                rows[count, 0], rows[count, 1] = _short(hashed), concept
                rows[count, 2] = 1 if is_whole else 0 if last - first < 3 else -1
                count += 1
            elif concept < 0:
                break
    return rows[:count]


def lexicon_of(tokens: np.ndarray, tags: np.ndarray) -> np.ndarray:
    """The rows of the lexicon of tagged texts, by hash."""
    hashes, concepts, wholes = _occurrences(tokens, tags).T
    phrases, totals = np.unique(hashes, return_counts=True)
    kept = (concepts >= 0) & (wholes >= 0)
    keys, places, inside = np.unique(
        hashes[kept] << 16 | concepts[kept], return_inverse=True, return_counts=True
    )
    whole, total = np.bincount(places, wholes[kept]), totals[phrases.searchsorted(keys >> 16)]
    rows = np.column_stack([keys >> 16, keys & 0xFFFF, inside, whole, total]).astype(np.int32)
    return rows[inside >= _LEAST_SHARE * total]


def checked_lexicon(stored: State, concept_count: int) -> np.ndarray:
    """A lexicon from a model file."""
    lexicon = array(stored, np.int32, (None, COLUMNS), below=1 << 31)
    array(lexicon[:, _CONCEPT], np.int32, (None,), below=concept_count)
    return lexicon


def directory_of(lexicon: np.ndarray) -> np.ndarray:
    """Where the rows of each range of hashes start."""
    size = len(lexicon) + 1
    ranges = lexicon[:, _HASH].astype(np.int64) * size >> 31
    return np.append(0, np.bincount(ranges, minlength=size).cumsum()).astype(np.int32)


@subroutine
def _strength(count: int, total: int) -> int:
    share = count / max(total, count)
    return SHARES * ((count > 1) + (count > 3)) + (share > 0.15) + (share > 0.4) + (share > 0.75)


@subroutine
def find_members(
    lexicon: np.ndarray, directory: np.ndarray, sentence: np.ndarray, tags: np.ndarray, members: np.ndarray
) -> int:
    """Write the sentence's members in the order of their last tokens, and return their number.

    `tags` are the sentence's own if the lexicon has counted it, and otherwise empty. There must be room for
    `MEMBERS_A_TOKEN` for each token.
    """
    count, reach, own = 0, 0, len(tags) > 0
    for last in range(len(sentence) - 1):
        hashed, room, longest = wide(0), count + MEMBERS_A_TOKEN - 1, 0
        # An entry's trigrams are all known, so it reaches no further back than they do.
        for first in range(last, max(last - max(reach, 2) - 1, last - _LONGEST_ENTRY, -1), -1):
            if sentence[first, WORD] == UNKNOWN:
                break
            hashed = _hashed(hashed, sentence[first, WORD])
            short = _short(hashed)
            place = short * (len(directory) - 1) >> 31
            for row in range(directory[place], directory[place + 1]):
                if lexicon[row, _HASH] != short or count >= room:
                    continue
                concept, inside, whole = lexicon[row, _CONCEPT], lexicon[row, _INSIDE], lexicon[row, _WHOLE]
                if last - first == 2:
                    longest = max(reach, 2) + 1
                if own:
                    tagged, is_whole = _tagged_as(tags, first, last)
                    inside, whole = inside - (tagged == concept), whole - (tagged == concept and is_whole)
                for kind, times in ((ENTRY, whole), (UNIGRAM + last - first, inside)):
                    if times > 0 and kind < KINDS:
                        member = members[count]
                        member[CONCEPT], member[FIRST_TOKEN], member[LAST_TOKEN] = concept, first, last
                        member[KIND], member[STRENGTH] = kind, _strength(times, lexicon[row, _TOTAL] - own)
                        count += 1
        reach = longest
    return count
