"""From a checked syntax tree to a grammar that is ready to match."""

import os
from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Any

from fstslu._io.files import read_bytes
from fstslu.grammar.analysis import analyse, reachable
from fstslu.grammar.compiled import Grammar
from fstslu.grammar.compiler import compile_templates
from fstslu.grammar.expansion import forms_of
from fstslu.grammar.fst_classes import FstClass
from fstslu.grammar.lists import SKIPPED, Entry, Lists, entry_of
from fstslu.grammar.syntax import ANY_WORD, Choice, Class, Node, Range, Syntax, Tag, Template, walk


def build_grammar(
    syntax: Syntax, classes: Mapping[str, Any] | None = None, concepts: Sequence[str] = ()
) -> Grammar:
    """Compile the templates and index the lists. `classes` are the caller's FSTs, by name.

    Each of the trained `concepts` may hold the entries of the list of its name, which starts empty.
    """
    cycles = analyse(syntax)
    lists = {**{name: [] for name in concepts}, **syntax.lists, SKIPPED: syntax.skipped}
    entries: list[Entry] = []
    for name, items in lists.items():
        for item in items:
            with syntax.noting_problems():
                entries += [
                    entry_of(name, text, value, item.context) for text, value in forms_of(item, syntax)
                ]
    syntax.raise_problems()
    kinds, phrases = _concepts(syntax, concepts)
    return Grammar(
        syntax.language or "en",
        # A model names the file and the line of each template, but not the folder that it was built in.
        [template._replace(place=_short(template.place)) for template in syntax.templates],
        compile_templates(syntax, cycles, syntax.templates),
        kinds,
        compile_templates(syntax, cycles, phrases),
        Lists.of(lists, entries),
        [FstClass.of(name, fst) for name, fst in (classes or {}).items()],
        _lines(syntax.templates),
    )


def _short(place: str) -> str:
    return PurePath(place).name.rpartition(":")[0]


def _lines(templates: Sequence[Template]) -> dict[str, str]:
    """The line at each template's short place. Files of one name share a place, and give a line each."""
    places = dict.fromkeys(template.place.rpartition(":")[0] for template in templates)
    lines: dict[str, list[str]] = {}
    for path in filter(os.path.isfile, dict.fromkeys(place.rpartition(":")[0] for place in places)):
        for number, line in enumerate(read_bytes(path).splitlines(), 1):
            if (place := f"{path}:{number}") in places:
                # JSGF allows other encodings, and the line is only there to be shown.
                lines.setdefault(PurePath(place).name, []).append(line.decode(errors="replace").strip())
    return {place: "\n".join(found) for place, found in lines.items()}


def nodes_within(syntax: Syntax, nodes: list[Node]) -> list[Node]:
    """The nodes, all inside them, and all inside the rules that they use."""
    bodies = nodes + [rule.body for rule in reachable(syntax, nodes).values()]
    return [node for body in bodies for node in walk(body)]


def closed_concepts(syntax: Syntax) -> set[str]:
    """The concepts that the templates mark, and never over free text."""
    nodes = nodes_within(syntax, [template.body for template in syntax.templates])
    tags = {node for node in nodes if isinstance(node, Tag) and node.name}
    return {tag.name for tag in tags if tag.name} - {
        it.name for it in tags if ANY_WORD in nodes_within(syntax, [it.item])
    }


def _concepts(syntax: Syntax, trained: Sequence[str]) -> tuple[dict[str, list[str]], list[Template]]:
    """Each concept's value kinds, and a template of all that it may hold other than free text."""
    tags: dict[str, dict[Tag, None]] = {name: {} for template in syntax.templates for name in template.slots}
    for node in nodes_within(syntax, [template.body for template in syntax.templates]):
        if isinstance(node, Tag) and node.name:
            tags.setdefault(node.name, {})[node] = None
    for name in trained:
        tags.setdefault(name, {})[Tag(Class("list", name), name)] = None
    kinds: dict[str, list[str]] = {}
    phrases = []
    for name, found in tags.items():
        within = {tag: nodes_within(syntax, [tag.item]) for tag in found}
        closed = [tag for tag in found if ANY_WORD not in within[tag]]
        typed = [
            "number" if isinstance(node, Range) else node.name
            for tag in closed
            for node in within[tag]
            if (isinstance(node, Range) and node.multiplier == 1)
            or (isinstance(node, Class) and node.kind == "value")
        ]
        kinds[name] = list(dict.fromkeys(typed))
        phrases.append(
            Template.plain(name, Choice(tuple(closed)), syntax.templates[0].place if syntax.templates else "")
        )
    return kinds, phrases
