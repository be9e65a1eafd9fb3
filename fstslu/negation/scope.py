"""Negation: what a negator takes in its scope, and whether that is the command itself."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import regex

from fstslu._io.storage import State, typed
from fstslu.corpus import Parse
from fstslu.grammar.builtin import function_words, word_table
from fstslu.text import Token, tokenise, words_of

_BREAK = regex.compile(r"[,;:.!?—，。；！？]")
_STEM = 4
_WISH = "<wish>"
# A verb that opens this share of an intent's sentences names its command.
_MAIN_SHARE = 0.2
_CONCEPT_WEIGHT, _TELLING = 0.5, 0.25

Extent = tuple[str, int, int]
"""A concept's name, and its tokens from the first up to the last."""


class NegationWords(NamedTuple):
    """A language's table of negation. `grammars/words.toml` says what each set is for.

    `phrases` gives the set that each negator or idiom is in. Every negator has one of the `cues` in it.
    """

    phrases: dict[tuple[str, ...], str]
    cues: frozenset[str]
    common: frozenset[str]
    determiners: frozenset[str]
    wishing: frozenset[str]
    bridging: frozenset[str]
    breaks: frozenset[str]
    corrections: frozenset[str]
    infinitives: frozenset[str]


@cache
def negation_words(language: str) -> NegationWords:
    """A language's own words, or else those that serve every other language."""
    table, small = word_table(language)["negation"], function_words(language)
    phrases = {
        tuple(phrase.split("_")): kind
        for kind in (
            "prohibiting",
            "reporting",
            "excluding",
            "postposed",
            "answering",
            "retracting",
            "idioms",
        )
        for phrase in table.get(kind, "").split()
    }
    common = small.common | small.determiners | small.questions | small.hesitations
    negators = [it for it in phrases if phrases[it] != "idioms"]
    counts = Counter(word for it in negators for word in it if word not in common)
    # Of each negator the word that most others have too, so that few ordinary words are cues.
    cues = frozenset(max(reversed(it), key=counts.__getitem__) for it in negators)
    sets = (
        frozenset(table.get(name, "").split())
        for name in ("wishing", "bridging", "breaks", "corrections", "infinitives")
    )
    return NegationWords(
        phrases,
        cues,
        common | {word for it in negators for word in it if len(word) < 4} | cues,
        small.determiners,
        *sets,
    )


class Scope(NamedTuple):
    """The tokens that a negator governs, from the `first` up to the `last`.

    `head` is the stem of its verb or noun, a concept's name after `$`, or empty. `kind` is `prohibiting`,
    `answering`, `reporting` or `excluding`.
    """

    first: int
    last: int
    head: str
    kind: str

    @property
    def key(self) -> str:
        """What like negations share. `no, cancel it` must not vouch for `don't cancel it`."""
        return (
            self.head
            if self.kind == "prohibiting" or self.head.startswith("$")
            else f"{self.kind}:{self.head}"
        )


def scopes(text: str, tokens: Sequence[Token], concepts: Sequence[Extent], language: str) -> Iterator[Scope]:
    """Each negation's scope, which runs to the end of its clause. A negator inside a value has none."""
    table, words = negation_words(language), [token.word for token in tokens]
    names = {at: name for name, first, last in concepts for at in range(first, last)}
    stops = {at for at in range(1, len(words)) if _BREAK.search(text, tokens[at - 1].end, tokens[at].start)}
    clauses = sorted(stops.union(at for at, word in enumerate(words) if word in table.breaks))
    at = opening = 0
    while at < len(words):
        opening = at if at in stops or words[at] in table.breaks else opening
        phrase = next((it for n in (4, 3, 2, 1) if (it := tuple(words[at : at + n])) in table.phrases), ())
        kind, first = table.phrases.get(phrase), at + len(phrase)
        # A tagger may take any unknown word for a value, so one that opens the sentence is not trusted.
        if kind in (None, "idioms") or (at in names and not table.common.issuperset(words[:at])):
            at = max(first, at + 1)
            continue
        # In `don't just cancel it` the word opens no clause.
        last = next(
            (it for it in clauses[bisect_left(clauses, first) :][:2] if it > first or it in stops), len(words)
        )
        following = words[first : min(first + 2, last)]
        if kind == "answering" and first == len(words) and at in stops:
            kind = "retracting"
        # Before a verb with its object, `no` is an answer too.
        is_answer = (
            not following or following[0] in table.common or (not at and following[-1] in table.determiners)
        )
        if (kind == "answering" and is_answer) or (
            kind == "retracting" and not table.common.issuperset(words[first:])
        ):
            at = first
            continue
        verb = next((it for it in range(opening, at) if words[it] not in table.common), None)
        # A phrase of its own follows in `du jazz pas du rock`.
        is_contrast = verb != at - 1 and bool(
            names.keys() & {first, first + 1} or table.determiners.intersection(following[:1])
        )
        if kind == "postposed" and verb is not None and verb not in names and not is_contrast:
            first = first if table.determiners.intersection(words[opening:verb]) else opening
        head = _head(words, names, first, last, table)
        is_wish = kind == "reporting" and table.wishing.intersection(words[first:last][:2])
        kind = "prohibiting" if is_wish or kind in ("postposed", "retracting") else str(kind)
        yield Scope(first, last, head, kind)
        # The second word of `ne ... pas` is no further negation.
        at += len(phrase)
        at = next((it + 1 for it in range(at, last) if table.phrases.get((words[it],)) == "postposed"), at)


def _head(words: Sequence[str], names: Mapping[int, str], first: int, last: int, table: NegationWords) -> str:
    """`don't want the room` negates a wish, and `don't want to cancel` the cancelling."""
    head = ""
    for at in range(first, last):
        word = words[at]
        if word in table.bridging:
            head = ""
        elif word in table.wishing and at not in names:
            head = _WISH
        elif at in names or word not in table.common:
            return head or (f"${names[at]}" if at in names else word[:_STEM])
    return head or (_WISH if table.wishing.intersection(words[first:last]) else "")


class Usage(NamedTuple):
    """Of an intent's sentences: the keys of their negations, and the stems of the verbs that they affirm."""

    negated: list[str]
    verbs: list[str]
    main_verbs: list[str]


class Negation(NamedTuple):
    """What a corpus shows of negation, by intent."""

    language: str
    usages: dict[str, Usage]

    @classmethod
    def learn(cls, lines: Iterable[Parse], language: str) -> "Negation":
        """From labelled lines."""
        table = negation_words(language)
        verbs: dict[str, Counter[str]] = defaultdict(Counter)
        negated: dict[str, set[str]] = defaultdict(set)
        in_scope: dict[str, set[str]] = defaultdict(set)
        for line in lines:
            if line.intent is None:
                continue
            found = []
            if not table.cues.isdisjoint(words := words_of(line.text)):
                tokens = tokenise(line.text)
                found = list(scopes(line.text, tokens, _extents(line, tokens), language))
            for scope in found:
                negated[line.intent].add(scope.key)
                if scope.kind == "prohibiting":
                    in_scope[line.intent].update(word[:_STEM] for word in words[scope.first : scope.last])
            opening = words_of(line.text[: line.concepts[0].start]) if line.concepts else words
            verb = next((it for it in opening if it not in table.common and it not in table.wishing), "")
            verbs[line.intent]["" if found else verb[:_STEM]] += 1
        usages = {}
        for intent, counts in verbs.items():
            main = {verb for verb in counts if verb and counts[verb] >= _MAIN_SHARE * counts.total()}
            usages[intent] = Usage(
                *map(sorted, (negated[intent], set(counts) - {""}, main - in_scope[intent]))
            )
        return cls(language, usages)

    def judge(
        self,
        text: str,
        tokens: Sequence[Token],
        intent: str,
        concepts: Sequence[Extent],
        weight: Callable[[str], float],
    ) -> tuple[bool, list[int]]:
        """Whether a reading's command is negated, and which of its concepts a negation may rule out.

        `weight` says how telling a word is of the intent.
        """
        usage, doubted = self.usages.get(intent, Usage([], [], [])), []
        weights: list[float] = []
        for scope in scopes(text, tokens, concepts, self.language):
            if not weights:
                weights = [weight(token.word) for token in tokens]
                for _, first, _ in concepts:
                    weights[min(first, len(weights) - 1)] += _CONCEPT_WEIGHT
            first, last, head, kind = scope
            stems, inside = {token.word[:_STEM] for token in tokens[first:last]}, sum(weights[first:last])
            if kind == "prohibiting" and not stems.isdisjoint(usage.main_verbs):
                return True, []
            if scope.key in usage.negated or head in usage.negated:
                continue
            pairs = pairwise(token.word for token in tokens[max(first - 1, 0) : last])
            verbs = {
                verb[:_STEM] for word, verb in pairs if word in negation_words(self.language).infinitives
            }
            is_telling = any(
                token.word[:_STEM] == head and weight(token.word) > _TELLING for token in tokens[first:last]
            )
            if kind != "excluding" and (
                head in usage.verbs or is_telling or verbs.intersection(usage.main_verbs)
            ):
                return True, []
            if any(f"${name}" == head and end < first for name, _, end in concepts):
                # One value takes the place of another.
                inside = 0.0
            # A bare `don't` takes back what came before it.
            if kind in ("prohibiting", "answering") and (not head or inside >= sum(weights) - inside):
                return True, []
            doubted += [number for number, (_, start, _) in enumerate(concepts) if first <= start < last][:1]
        return False, doubted

    def state(self) -> State:
        """What a model file holds."""
        return dict(self.usages)

    @classmethod
    def from_state(cls, state: State, language: str) -> "Negation":
        """What gave `state`."""
        usages = typed(state, dict[str, tuple[list[str], list[str], list[str]]])
        return cls(language, {intent: Usage(*usage) for intent, usage in usages.items()})


def _extents(line: Parse, tokens: Sequence[Token]) -> list[Extent]:
    return [
        (
            it.name,
            sum(token.end <= it.start for token in tokens),
            sum(token.start < it.end for token in tokens),
        )
        for it in line.concepts
    ]
