"""The built-in grammars of each language, and the values that they find."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from fstslu._io.resources import shipped

VALUE_KINDS = (
    "money",
    "percentage",
    "temperature",
    "date",
    "time",
    "duration",
    "number",
    "ordinal",
    "digits",
)
"""Where two kinds take the same words, `find_values` gives the earlier."""


def base_language(language: str) -> str:
    """`fr` for `fr-CA` or `FR_ca`."""
    return language.replace("_", "-").partition("-")[0].lower()


@cache
def language_folder(language: str) -> Path | None:
    """Where the language's built-in grammars are, if it has any."""
    folder = shipped("grammars") / base_language(language)
    return folder if base_language(language).isalpha() and (folder / "values.gram").is_file() else None


class FunctionWords(NamedTuple):
    """The words that tolerant matching must know. `grammars/words.toml` says what each set is for."""

    common: frozenset[str]
    determiners: frozenset[str]
    questions: frozenset[str]
    joiners: frozenset[str]
    range_links: frozenset[str]
    hesitations: frozenset[str]
    fillers: frozenset[str]
    articles: frozenset[str]
    linking: frozenset[str]
    negations: frozenset[str]
    decisive: frozenset[str]
    labels: frozenset[str]
    governing: frozenset[str]
    openers: frozenset[str]
    quoting: frozenset[str]
    contractions: frozenset[str]
    homophones: dict[str, list[str]]


@cache
def word_table(language: str) -> dict[str, Any]:
    """A language's part of `grammars/words.toml`, over the part that serves every other language."""
    tables = tomllib.loads((shipped("grammars") / "words.toml").read_text(encoding="utf-8"))
    return tables["other"] | tables.get(base_language(language), {})


@cache
def function_words(language: str) -> FunctionWords:
    """A language's own words, or else those that serve every other language."""
    table = word_table(language)
    sets = [
        frozenset(word.replace("_", " ") for word in table.get(name, "").split())
        for name in FunctionWords._fields[:-1]
    ]
    groups = [group.split("/") for group in table.get("homophones", "").split()]
    homophones = {word: [other for other in group if other != word] for group in groups for word in group}
    return FunctionWords(*sets, homophones)  # type: ignore[call-arg,arg-type]
