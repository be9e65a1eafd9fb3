"""Matching an input against a grammar: exactly first, then with slips; and how far to trust each match."""

import math
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any, NamedTuple

from fstslu.grammar import slips
from fstslu.grammar.compiled import Grammar
from fstslu.grammar.constraints import Constraints
from fstslu.grammar.contractions import with_contractions
from fstslu.grammar.pieces import InputLattice
from fstslu.grammar.syntax import Template
from fstslu.grammar.transducer import Found, Path
from fstslu.lattice import WordLattice

MAX_EDITS = 2
MAX_WORDS_WITH_SLIPS = 60
# A match that hassil's rules rank one place lower is this much less likely.
_RANK_COST = 5.0
# A skip phrase that closes free text is left out of it at these odds.
_TRIMMING_ODDS = 9.0
# The start of a rank, which alone counts among matches with slips.
_SLIPPED_RANK = slice(3)
# With slips, a meaning needs this share among the matches of its words, or the grammar abstains.
_CLEAR_LEAD = 0.6
# Each of these that a match's doubt passes calls for one more word that fits as it was said.
_WORDS_NEEDED_ABOVE = (slips.SAME_SOUND, slips.LETTER, slips.OTHER_WORD)


class Match(NamedTuple):
    """A template that fits, with its concepts. `words_cost` is `-log P(words)`, `doubt` its edits' cost."""

    template: Template
    path: Path
    concepts: list[Found]
    words_cost: float
    edits: int
    doubt: float
    rank: tuple[float, ...]

    @property
    def is_exact(self) -> bool:
        """Whether it needed neither a slip nor a wildcard."""
        return not self.edits and not self.path.wildcards

    @property
    def invents_a_word(self) -> bool:
        """Whether it takes a word to have been dropped."""
        return any(piece.edits and not piece.labels for piece in self.path.pieces)

    @property
    def meaning(self) -> tuple[str, ...]:
        """What two matches that say the same share."""
        return self.template.intent, *sorted(f"{it.name}={it.value!r}" for it in self.concepts)


def find_matches(
    grammar: Grammar,
    words: WordLattice,
    now: datetime,
    context: Mapping[str, Any],
    max_edits: int = MAX_EDITS,
) -> list[tuple[Match, float]]:
    """The matches, each with `P(match | its words)`. What those leave is the chance that none is meant."""
    heard = grammar.hear(words)
    found = _matches(grammar, heard, words, now, context) if words.text is not None else []
    # Most texts fit word for word, and need no other form of a contraction.
    if not any(it.is_exact and it.path.fitting == len(it.path.labels) for it in found):
        all_forms = with_contractions(heard, grammar.language)
        if all_forms is not heard or words.text is None:
            found = _matches(grammar, all_forms, words, now, context)
    if len(found) == 1 and words.text is not None and found[0].is_exact:
        return [(found[0], 1.0)]
    best_labels = tuple(next(iter(words.strings(1)), ((), 0.0))[0])
    on_best = [match for match in found if match.path.labels == best_labels]
    is_settled = bool(on_best) and not min(on_best, key=lambda match: match.rank).path.wildcards
    if not is_settled and max_edits and len(best_labels) <= MAX_WORDS_WITH_SLIPS:
        edited = with_contractions(grammar.slips.beside(heard), grammar.language)
        for edits in range(1, max_edits + 1):
            found += filter(_has_evidence, _matches(grammar, edited, words, now, context, edits))
            if found:
                break
    by_words: dict[tuple[int, ...], list[Match]] = {}
    for match in found:
        by_words.setdefault(match.path.labels, []).append(match)
    return [weighed for matches in by_words.values() for weighed in _weigh(matches)]


def _matches(
    grammar: Grammar,
    heard: InputLattice,
    words: WordLattice,
    now: datetime,
    context: Mapping[str, Any],
    edits: int = 0,
) -> list[Match]:
    """The paths with this many edits whose templates hold in the caller's context and their entries'."""
    matches, classes = [], grammar.classes_in(heard, words, now, edits)
    constraints = Constraints(heard, classes, words, grammar.language)
    for path in grammar.sentences.match(heard, classes, edits):
        template, known = grammar.templates[path.template], context
        for piece in path.pieces:
            if piece.context:
                known = {**known, **piece.context}
        if not path.labels or not _holds(template, known) or not constraints.allow(path, edits):
            continue
        cost = doubt = 0.0
        reworded = 0
        for piece in path.pieces:
            cost += piece.cost
            doubt += piece.doubt
            reworded += piece.instead_of is not None
        if not edits and (trimmed := constraints.trimmed(path)):
            # The reading that keeps the phrase gets the same rank, so that neither is sure.
            path = path._replace(
                swallowed=path.swallowed + len("".join(trimmed)),
                weight=path.weight - len(trimmed) * math.log(_TRIMMING_ODDS),
            )
        concepts, end = path.concepts, len(path.labels)
        if template.slots or template.copies:
            given = {slot: _plain(known[key]) for key, slot in template.copies.items()} | template.slots
            said = {concept.name for concept in concepts}
            concepts = concepts + [
                Found(name, end, end, value, False) for name, value in given.items() if name not in said
            ]
        listed_name = max(
            [
                len(it.value)
                for it in path.concepts
                if it.name == "name" and not it.as_said and isinstance(it.value, str)
            ],
            default=0,
        )
        in_names = constraints.skip_phrases_in_names(path)
        rank = (-listed_name, path.wildcards, -in_names, -path.literal, path.swallowed, reworded)
        matches.append(
            Match(template, path, concepts, cost + heard.finals[path.pieces[-1].target], edits, doubt, rank)
        )
    return matches


def _plain(value: Any) -> Any:
    return value.get("value") if isinstance(value, Mapping) else value


def _holds(template: Template, context: Mapping[str, Any]) -> bool:
    for key, wanted in template.requires.items():
        if key not in context or (wanted is not None and not _is_among(_plain(context[key]), wanted)):
            return False
    return not template.excludes or not any(
        key in context and _is_among(_plain(context[key]), barred)
        for key, barred in template.excludes.items()
    )


def _is_among(value: Any, wanted: Any) -> bool:
    return value in wanted if isinstance(wanted, list) else value == wanted


def _has_evidence(match: Match) -> bool:
    """Whether enough of the input fits as it was said, outside wildcards, to believe in the slips."""
    needed = sum(match.doubt > doubt + 1e-9 for doubt in _WORDS_NEEDED_ABOVE) + 2 * (match.edits - 1)
    for_a_wildcard = 1 + (match.doubt > slips.SAME_SOUND) + 2 * match.invents_a_word
    return match.path.fitting >= needed + match.path.wildcards * for_a_wildcard


def _beats_wildcard(slipped: Match, exact: Path) -> bool:
    """Whether a template with a slip explains the words better than a wildcard that swallows the slip."""
    gain = slipped.path.fitting - exact.fitting
    if slipped.path.wildcards < exact.wildcards:
        return gain > 0
    return (
        not slipped.invents_a_word
        and gain > (slipped.doubt > slips.SAME_SOUND)
        and slipped.path.wildcards == exact.wildcards
    )


def _weigh(matches: list[Match]) -> Iterator[tuple[Match, float]]:
    """Share out the probability among the matches of one string of words, one for each meaning."""
    exact = [match for match in matches if not match.edits]
    slipped = [match for match in matches if match.edits]
    if exact and slipped:
        best = min(exact, key=lambda match: match.rank).path
        slipped = [match for match in slipped if _beats_wildcard(match, best)]
    for candidates in (slipped, exact):
        counted = slice(None) if candidates is exact else _SLIPPED_RANK
        ranks = sorted({match.rank[counted] for match in candidates})
        costs: dict[tuple[str, ...], tuple[float, Match]] = {}
        for match in sorted(candidates, key=lambda match: (match.rank, match.template.intent)):
            place = ranks.index(match.rank[counted])
            cost = _RANK_COST * place + match.path.weight + 10 * match.doubt
            if cost < costs.get(match.meaning, (math.inf,))[0]:
                costs[match.meaning] = cost, match
        if not costs:
            continue
        least = min(cost for cost, _ in costs.values())
        total = sum(math.exp(least - cost) for cost, _ in costs.values())
        if candidates is exact or 1 / total >= _CLEAR_LEAD:
            yield from (
                (match, math.exp(least - cost - match.doubt) / total) for cost, match in costs.values()
            )
            return
