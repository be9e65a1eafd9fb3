"""The compiler against a naive matcher, and on grammars that no transducer can hold."""

import random
from datetime import datetime
from itertools import permutations, product

import pytest

from fstslu.grammar.building import build_grammar
from fstslu.grammar.loading import read_grammars
from fstslu.grammar.syntax import GrammarError
from fstslu.lattice import WordLattice

WORDS = ("p", "q")
LONGEST = 4
SENTENCES = [words for length in range(1, LONGEST + 1) for words in product(WORDS, repeat=length)]
FORMS = {
    "series": "({} {})",
    "choice": "({} | {})",
    "weighted": "(/1/ {} | /3/ {})",
    "any order": "({} && {})",
    "optional": "[{}]",
    "plus": "({})+",
    "star": "({})*",
    "tag": "({}){{t}}",
}


def random_tree(draw, depth, leaves, kinds):
    if depth == 0 or draw.random() < 0.2:
        return draw.choice(leaves)
    kind = draw.choice(kinds)
    return kind, *(random_tree(draw, depth - 1, leaves, kinds) for _ in range(FORMS[kind].count("{}")))


def written(tree, forms=FORMS):
    return tree if isinstance(tree, str) else forms[tree[0]].format(*(written(it, forms) for it in tree[1:]))


def joined(first, second):
    return {head + tail for head in first for tail in second if len(head + tail) <= LONGEST}


def language(tree, known):
    """Every short sentence of a tree, straight from the definitions. `known` has those of the leaves."""
    if isinstance(tree, str):
        return known[tree]
    kind, (first, *rest) = tree[0], [language(it, known) for it in tree[1:]]
    if kind == "series":
        return joined(first, *rest)
    if kind == "any order":
        return joined(first, *rest) | joined(*rest, first)
    for _ in range(LONGEST if kind in ("plus", "star") else 0):
        first = first | joined(first, first)
    return first.union(*rest, [()] * (kind in ("optional", "star")))


def exact_paths(grammar, text):
    words = WordLattice.from_text(text)
    heard = grammar.hear(words)
    return list(grammar.sentences.match(heard, grammar.classes_in(heard, words, datetime(2024, 1, 1))))


def compiled(path):
    return build_grammar(read_grammars([path], categories=False))


def test_random_jsgf_accepts_what_a_naive_matcher_does(write):
    checked = 0
    for seed in range(250):
        draw = random.Random(seed)
        leaves = [*WORDS * 4, "<NULL>", "<VOID>", "<ANY>", "<r>", "<r>", "<s>", "<s>"]
        kinds = [*FORMS, *["series", "choice"] * 4]
        rules = {name: random_tree(draw, 3, leaves, kinds) for name in ("<top>", "<r>", "<s>")}
        text = "public " + "\n".join(f"{name} = {written(tree)};" for name, tree in rules.items())
        try:
            grammar = compiled(write("g.gram", text))
        except GrammarError as error:
            assert "not finite-state" in str(error), text
            continue
        known = {word: {(word,)} for word in WORDS} | {name: set() for name in (*rules, "<VOID>")}
        known |= {"<NULL>": {()}, "<ANY>": set(SENTENCES)}
        while (grown := known | {name: language(tree, known) for name, tree in rules.items()}) != known:
            known = grown
        accepted = {words for words in SENTENCES if exact_paths(grammar, " ".join(words))}
        assert accepted == known["<top>"] - {()}, text
        checked += bool(accepted)
    assert checked > 80


def test_random_hassil_forms_join_inside_words(write):
    forms = {"series": "{}{}", "choice": "({}|{})", "optional": "[{}]"}

    def spellings(tree):
        if isinstance(tree, str):
            return {tree}
        first, *rest = map(spellings, tree[1:])
        if tree[0] == "series":
            return set(map("".join, product(first, *rest)))
        return first.union(*rest, [""] * (tree[0] == "optional"))

    short = {"".join(it) for length in range(1, 5) for it in product("pq ", repeat=length)}
    for seed in range(60):
        tree = random_tree(random.Random(seed), 4, ["p", "q", " ", "p ", " q"], [*forms, "series"])
        template = written(tree, forms)
        grammar = compiled(write("g.yaml", f"intents: {{Say: {{data: [{{sentences: ['{template}']}}]}}}}"))
        expected = {" ".join(text.split()) for text in spellings(tree)} - {""}
        tried = expected | {" ".join(text.split()) for text in short} - {""}
        assert {text for text in tried if exact_paths(grammar, text)} == expected, template


@pytest.mark.parametrize(
    ("rules", "accepted", "refused"),
    [
        ("<r> = p <r> | q;", "p p p q", "p q q"),
        ("<r> = <r> p | q;", "q p p p", "p q"),
        ("<r> = <r> p <r> | q;", "q p q p q", "q p p q"),
        ("<r> = p <s> | q; <s> = q <r>;", "p q p q q", "p q p q"),
        ("<r> = <s> p | q; <s> = <r> q;", "q q p q p", "q p"),
        ("<r> = /1/ <r> p | /2/ q;", "q p p", "p p"),
    ],
)
def test_finite_state_recursion(write, rules, accepted, refused):
    grammar = compiled(write("g.gram", f"public <top> = go <r> <r> | stay <r>; {rules}"))
    assert exact_paths(grammar, f"go {accepted} {accepted}")
    assert not exact_paths(grammar, f"stay {refused}")


def test_any_order_takes_each_item_once(write):
    grammar = compiled(write("g.gram", "public <top> = p && q r && s;"))
    tried = [" ".join(it) for length in (2, 3, 4) for it in product(["p", "q r", "s"], repeat=length)]
    expected = set(map(" ".join, permutations(["p", "q r", "s"])))
    assert {text for text in tried if exact_paths(grammar, text)} == expected


@pytest.mark.parametrize("body", ["([red] {colour})+", "([red] {colour} [big] {size})*"])
def test_a_repeated_tag_that_may_take_no_word(model_of, meaning, body):
    model = model_of(f"public <paint> = paint {body} now;")
    assert meaning(model, "paint red now") == ("paint", {"colour": "red"})


def doubling(times):
    return "<r0> = p | q;" + "".join(f"<r{n + 1}> = <r{n}> <r{n}>;" for n in range(times))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("public <top> = <nest>;\n<nest> = p <nest> q | r;", "g.gram:2:12: <nest> refers to itself"),
        ("public <top> = <a>; <a> = p <b> | r; <b> = <a> q;", "not finite-state"),
        ("public <top> = <r40>;" + doubling(40), "> takes the grammar past"),
        ("public <top> = " + " && ".join(f"w{n}" for n in range(30)) + ";", "<top> takes the grammar past"),
        ("public <top> = " + "[p] " * 5000 + ";", "top has too many forms or too many optional parts"),
        ("public <top> = <r0>; <r400> = p;" + "".join(f"<r{n}> = p <r{n + 1}>;" for n in range(400)), "deep"),
        ("public <top> = <l>; list <l> = " + "(p | q) " * 30 + ";", "more than 100,000 forms"),
        ("public <top> = <l>; list <l> = <r>; <r> = p [<r>];", "cannot be recursive"),
        ("public <top> = <l>; list <l> = " + " && ".join("p" * 14) + " && <VOID>;", "forms"),
    ],
    ids=range(9),
)
def test_what_cannot_be_compiled_is_refused(error_of, text, message):
    assert message in error_of(text)


def test_a_word_with_too_many_forms_is_refused(error_of):
    text = f"intents: {{Spell: {{data: [{{sentences: ['{'(p|q)' * 30}']}}]}}}}"
    assert "Spell has a word with more than" in error_of(text, "g.yaml")


@pytest.mark.parametrize(
    ("body", "accepted"),
    [
        ("(p | q)* p" + " (p | q)" * 40, "q p" + " q" * 40),
        ("(/1/ p | /2/ q)+ r | (/2/ p | /1/ q)+ s", "p q q s"),
        ("(p {a})+ r | (p {b})+ s", "p p s"),
        ("(p {a} | p {b})+", "p " * 24),
    ],
    ids=["exponential", "weights without twins", "outputs without twins", "ambiguous"],
)
def test_what_determinisation_cannot_finish_still_compiles(model_of, body, accepted):
    assert model_of(f"public <top> = ({body});").parse(accepted).intent == "top"
