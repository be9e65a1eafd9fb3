"""Everything that is wrong or doubtful in a grammar."""

import re
import warnings
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import Any, Literal, NamedTuple

from fstslu._io.files import FilePath
from fstslu.authoring.explain import explain
from fstslu.authoring.overlaps import find_overlaps
from fstslu.corpus.marked import read_marked
from fstslu.errors import FstsluError, FstsluWarning, InputError
from fstslu.grammar.analysis import unused_rules
from fstslu.grammar.building import build_grammar
from fstslu.grammar.builtin.finder import this_minute
from fstslu.grammar.compiled import Grammar
from fstslu.grammar.examples import failure
from fstslu.grammar.loading import read_grammars
from fstslu.grammar.syntax import Example, GrammarError, Syntax

_PLACED = re.compile(r"(?:(.*?:\d+:\d+): )?(.*)", re.DOTALL)


class Finding(NamedTuple):
    """One fault. `place` is `file:line:column`, or as much of that as is known."""

    severity: Literal["error", "warning"]
    place: str
    message: str


class Checked(NamedTuple):
    """The findings in the order of the files. The counts are 0 where the grammar did not compile."""

    findings: list[Finding]
    intents: int = 0
    examples: int = 0

    def count_of(self, severity: str) -> int:
        """How many errors, or how many warnings."""
        return sum(finding.severity == severity for finding in self.findings)


def check_grammars(
    paths: Iterable[FilePath],
    language: str | None = None,
    *,
    lists: Mapping[str, Iterable[Any]] | None = None,
    classes: Mapping[str, Any] | None = None,
    now: datetime | None = None,
) -> Checked:
    """Compile the grammars, look for unused rules and shared sentences, and run the examples."""
    findings: list[Finding] = []
    intents = examples = 0
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", FstsluWarning)
        try:
            syntax = read_grammars(paths, language, classes or ())
            findings += [
                Finding("warning", it.place, f"{it.name} is never used") for it in unused_rules(syntax)
            ]
            grammar = build_grammar(syntax, classes).with_lists(lists or {})
        except (GrammarError, InputError) as error:
            problems = error.problems if isinstance(error, GrammarError) else [error]
            findings += [Finding("error", problem.place, problem.cause) for problem in problems]
        else:
            findings += _trials(syntax, grammar, (now or this_minute()).replace(tzinfo=None))
            intents, examples = len(grammar.intents), len(syntax.examples)
    for warning in caught:
        if warning.category is FstsluWarning and (found := _PLACED.fullmatch(str(warning.message))):
            findings.append(Finding("warning", found[1] or "", found[2]))
    return Checked(sorted(dict.fromkeys(findings), key=_position), intents, examples)


def _trials(syntax: Syntax, grammar: Grammar, now: datetime) -> Iterator[Finding]:
    for sentence, *numbers in find_overlaps(grammar, now):
        first, second = (syntax.templates[int(number)] for number in numbers)
        message = f'{second.intent} shares "{sentence}" with {first.intent} at {first.place}'
        yield Finding("warning", second.place, message)
    for example in syntax.examples:
        try:
            yield from _run(example, grammar, now)
        except FstsluError as error:
            yield Finding(
                "error", example.place, error.cause if isinstance(error, InputError) else str(error)
            )


def _run(example: Example, grammar: Grammar, now: datetime) -> Iterator[Finding]:
    meant = read_marked(example.marked, example.place, example.intent)
    result = explain(grammar, meant.text, now)
    outcome = (
        f"it matches {result.parse.intent} at {result.place}" if result.parse.intent else "nothing matches"
    )
    if not result.parse.intent and result.differences:
        outcome += f"; for {result.intent}, {', '.join(map(str, result.differences))}"
    if cause := failure(meant, result.parse, outcome):
        yield Finding("error", example.place, cause)
    elif meant.intent and result.differences:
        slips = ", ".join(map(str, result.differences))
        yield Finding("warning", example.place, f'"{meant.text}" matches only with slips: {slips}')


def _position(finding: Finding) -> tuple[str, list[int]]:
    file, *numbers = re.split(r":(?=\d+(?::\d+)?$)", finding.place)
    return file, [int(number) for number in numbers]
