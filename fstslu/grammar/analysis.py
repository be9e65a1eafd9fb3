"""What can be told of a syntax tree before compiling: its recursion, its size and its unused rules."""

from collections.abc import Iterable, Iterator
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from fstslu.errors import InputError
from fstslu.grammar.syntax import (
    AnyOrder,
    Choice,
    Node,
    Reference,
    Rule,
    Series,
    Syntax,
    Text,
    children,
    walk,
)

MAX_SIZE = 3_000_000
MAX_DEPTH = 250


class Cycle(NamedTuple):
    """Rules that refer to each other. `heads` has the ids of the references that are left recursion."""

    members: frozenset[str]
    heads: frozenset[int]


def references(node: Node) -> list[Reference]:
    """The references written in a node."""
    return [inner for inner in walk(node) if isinstance(inner, Reference)]


def reachable(syntax: Syntax, nodes: Iterable[Node]) -> dict[str, Rule]:
    """The rules that the nodes use, directly or not."""
    found: dict[str, Rule] = {}
    waiting = list(nodes)
    while waiting:
        for reference in references(waiting.pop()):
            if reference.name not in found:
                found[reference.name] = syntax.rules[reference.name]
                waiting.append(found[reference.name].body)
    return found


def unused_rules(syntax: Syntax) -> list[Rule]:
    """The rules that nothing needs."""
    items = [*syntax.skipped, *(item for items in syntax.lists.values() for item in items)]
    roots = [template.body for template in syntax.templates]
    used = reachable(syntax, roots + [item.spoken for item in items if not isinstance(item.spoken, str)])
    places = {rule.place for rule in used.values()}
    return [rule for rule in syntax.rules.values() if rule.place not in places and not rule.optional]


def analyse(syntax: Syntax) -> dict[str, Cycle]:
    """The cycle of each recursive rule. Raises for what no transducer of a sane size can hold."""
    cycles: dict[str, Cycle] = {}
    measures: dict[str, tuple[int, int]] = {}
    for group in _groups(syntax):
        with syntax.noting_problems():
            if len(group) > 1 or group[0] in (it.name for it in references(syntax.rules[group[0]].body)):
                cycles |= dict.fromkeys(group, _cycle(syntax, frozenset(group)))
            sizes, depths = zip(*(_measure(syntax.rules[name].body, measures) for name in group), strict=True)
            measure = sum(sizes), sum(depths)
            _check(measure, syntax.rules[group[0]].name, syntax.rules[group[0]].place)
            measures |= dict.fromkeys(group, measure)
    total = 0
    for template in syntax.templates if not syntax.problems else ():
        size, depth = _measure(template.body, measures)
        total += size
        _check((total, depth), template.intent, template.place)
    syntax.raise_problems()
    return cycles


def _groups(syntax: Syntax) -> list[list[str]]:
    """The rules in groups that refer to each other, each group after those that it uses."""
    uses = {name: {it.name for it in references(rule.body)} for name, rule in syntax.rules.items()}
    members = {name: [name] for name in uses}
    while True:
        try:
            order = TopologicalSorter(
                {name: sorted(used - {name}) for name, used in uses.items()}
            ).static_order()
            return [members[name] for name in order]
        except CycleError as error:
            first, *others = error.args[1][:-1]
            for other in others:
                members[first] += members.pop(other)
                uses[first] |= uses.pop(other)
            for used in uses.values():
                if not used.isdisjoint(others):
                    used.difference_update(others)
                    used.add(first)


def _cycle(syntax: Syntax, members: frozenset[str]) -> Cycle:
    """Recursion is finite-state where it all comes last, or all first, or is one rule's first and last."""
    inner = [
        it for name in sorted(members) for it in references(syntax.rules[name].body) if it.name in members
    ]
    heads, tails = (
        {id(it) for name in members for it in _at_edge(syntax.rules[name].body, side)} for side in (0, -1)
    )
    if all(id(it) in tails for it in inner):
        return Cycle(members, frozenset())
    if all(id(it) in heads or (len(members) == 1 and id(it) in tails) for it in inner):
        return Cycle(members, frozenset(heads))
    culprit = min(inner, key=lambda it: (id(it) in tails, id(it) in heads))
    cause = (
        "refers to itself with words or a tag on both sides, which is not finite-state; use + or * instead"
    )
    raise InputError(culprit.place, f"{syntax.rules[culprit.name].name} {cause}")


def _at_edge(node: Node, side: int) -> Iterator[Reference]:
    """The references that nothing can come before (side 0) or after (side -1)."""
    if isinstance(node, Reference):
        yield node
    elif isinstance(node, Choice):
        for item in node.items:
            yield from _at_edge(item, side)
    elif isinstance(node, Series):
        solid = [item for item in node.items if not (isinstance(item, Text) and item.text.isspace())]
        yield from _at_edge(solid[side], side) if solid else ()


def _measure(node: Node, measures: dict[str, tuple[int, int]]) -> tuple[int, int]:
    """The number of parts once rules are written out, and how deep they nest."""
    if isinstance(node, Reference):
        size, depth = measures.get(node.name, (1, 0))
        return size, depth + 1
    inner = [_measure(child, measures) for child in children(node)]
    copies = 2 ** min(len(inner) - 1, 40) if isinstance(node, AnyOrder) else 1
    return 1 + copies * sum(size for size, _ in inner), max((depth + 1 for _, depth in inner), default=0)


def _check(measure: tuple[int, int], name: str, place: str) -> None:
    if measure[0] > MAX_SIZE:
        cause = (
            f"written out, {name} takes the grammar past {MAX_SIZE:,} parts; move long choices into a list"
        )
        raise InputError(place, cause)
    if measure[1] > MAX_DEPTH:
        raise InputError(place, f"with the rules that it uses, {name} nests more than {MAX_DEPTH} deep")
