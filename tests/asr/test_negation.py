import json
import math

import pytest
from support import line, values_of

import fstslu
from fstslu.negation.classes import negations_in

TOPPINGS = {"en": ["milk", "sugar", "lemon"], "fr": ["lait", "sucre", "citron"]}
# By language: an intent, a wording, and the concept that its topping is.
FRAMES = {
    "en": [
        ("order", "a tea with {}", "add"),
        ("order", "a tea without {}", "remove"),
        ("want", "i want {}", "topping"),
        ("want", "i do want {}", "topping"),
        ("refuse", "i don't want {}", "topping"),
        ("refuse", "i do not want {}", "topping"),
        ("want", "some {} please", "topping"),
        ("refuse", "no {} please", "topping"),
    ],
    "fr": [
        ("order", "un thé avec {}", "add"),
        ("order", "un thé sans {}", "remove"),
        ("want", "je veux du {}", "topping"),
        ("refuse", "je ne veux pas de {}", "topping"),
        ("refuse", "je veux pas de {}", "topping"),
        ("want", "mets plus de {}", "topping"),
        ("refuse", "ne mets plus de {}", "topping"),
    ],
}
# The affirmed and the negated wording, as the words before the difference, the two forms, and those after.
PAIRS = [
    ("en", "a tea", "with", "without", "milk"),
    ("en", "i", "", "don't", "want sugar"),
    ("en", "i do", "", "not", "want lemon"),
    ("en", "", "some", "no", "milk please"),
    ("fr", "un thé", "avec", "sans", "sucre"),
    ("fr", "je", "veux du", "ne veux pas de", "lait"),
    ("fr", "je veux", "du", "pas de", "citron"),
    ("fr", "", "", "ne", "mets plus de sucre"),
]


def is_negated(parse):
    assert parse.intent and len(parse.concepts) == 1
    return parse.intent == "refuse" or "remove" in values_of(parse)


def trained(kind, language, favours_negation, folder):
    """A model whose language model, confusions and grammar weights all lean one way."""
    frames, toppings = FRAMES[language], TOPPINGS[language]
    rules = {}
    for intent, frame, name in frames:
        rules.setdefault(intent, []).append(frame.format(f"({' | '.join(toppings)}){{{name}}}"))
    body = "".join(f"public <{intent}> = {' | '.join(ways)};\n" for intent, ways in rules.items())
    (grammar := folder / "tea.gram").write_text(
        f"#JSGF V1.0 UTF-8 {language};\ngrammar tea;\n{body}", "utf-8"
    )
    if kind == "grammar":
        return fstslu.train(None, grammars=[grammar], language=language)
    corpus, rows = [], []
    for intent, frame, name in frames:
        is_favoured = (intent == "refuse" or name == "remove") == favours_negation
        for topping in toppings * (30 if is_favoured else 2):
            it = line(frame.format(f"[{topping}]({name})"), intent)
            corpus.append(fstslu.Utterance(it.text, it.intent, it.concepts, id=len(corpus)))
            heard = f" {it.text} "
            for _, _, *forms, _ in PAIRS[::4] if len(corpus) % 3 == 0 else ():
                heard = heard.replace(f" {forms[favours_negation]} ", f" {forms[not favours_negation]} ")
            rows.append({"id": corpus[-1].id, "nbest": [{"text": heard.strip()}]})
    (output := folder / "heard.jsonl").write_text("\n".join(map(json.dumps, rows)))
    arguments = {"both": {"grammars": [grammar]}, "asr": {"asr": [output]}, "vote": {"system": "crf,sfst"}}
    return fstslu.train(corpus, language=language, **arguments.get(kind, {}))


@pytest.fixture(scope="module", params=["default", "grammar", "both", "vote", "asr"])
def models(request, tmp_path_factory):
    return {
        (language, leaning): trained(request.param, language, leaning, tmp_path_factory.mktemp("tea"))
        for language in FRAMES
        for leaning in (False, True)
    }


def nbest(*entries):
    return fstslu.from_nbest([{"text": text, "score": score} for text, score in entries])


def in_each_form(before, first, second, after, gap):
    """As an n-best list, a sausage, and a lattice in which the first guess has two paths."""
    yield nbest(
        *[(" ".join(f"{before} {it} {after}".split()), -at * gap) for at, it in enumerate([first, second])]
    )
    yield fstslu.from_sausage([[[before, 1]], [[first, 1], [second, math.exp(-gap)]], [[after, 1]]])
    arcs = [
        (0, 1, before, math.log(2)),
        (0, 2, before, math.log(2)),
        (0, 3, f"{before} {second}".strip(), gap),
    ]
    arcs += [(1, 3, first, 0.0), (2, 3, first, 0.0), (3, 4, after, 0.0)]
    yield fstslu.WordLattice.from_pieces(arcs, 4)


@pytest.mark.parametrize("pair", PAIRS, ids=lambda pair: pair[3])
@pytest.mark.parametrize("gap", [2, 3])
def test_a_second_guess_neither_removes_nor_adds_a_negation(models, pair, gap):
    language, before, *forms, after = pair
    for negated in (False, True):
        for heard in in_each_form(before, forms[negated], forms[not negated], after, gap):
            assert is_negated(models[language, not negated].parse(heard)) == negated


@pytest.mark.parametrize("pair", PAIRS, ids=lambda pair: pair[3])
def test_a_toss_up_shows_in_the_confidence(models, pair):
    language, before, *forms, after = pair
    for leaning in (False, True):
        for heard in in_each_form(before, *forms, after, 0.05):
            parse = models[language, leaning].parse(heard)
            assert min([parse.confidence, *(it.confidence for it in parse.concepts)]) < 0.7


def test_a_second_guess_may_mend_other_words_and_reword_the_negation(models):
    parse = models["en", True].parse(nbest(("i don't wand shoe car", 0), ("i do not want sugar", -2.5)))
    assert (parse.intent, values_of(parse)) == ("refuse", {"topping": "sugar"})
    parse = models["fr", True].parse(nbest(("jeu vœu pas deux laid", 0), ("je ne veux pas de lait", -2.5)))
    assert (parse.intent, values_of(parse)) == ("refuse", {"topping": "lait"})


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("eye wand shoe car", "i don't want sugar"),
        ("eye never wand shoe car", "i want sugar"),
        ("no i don't want sugar", "i don't want sugar"),
        ("not a tea with milk", "a tea without milk"),
    ],
)
def test_a_better_sentence_with_other_negations_does_not_win(models, first, second):
    assert models["en", True].parse(nbest((first, 0), (second, -3))).text == first


def test_a_second_guess_does_not_move_a_negation(tmp_path):
    (path := tmp_path / "tea.gram").write_text(
        "#JSGF V1.0;\ngrammar tea;\npublic <order> = tea with milk{add} without sugar{remove};"
    )
    heard = nbest(("tea without milk with sugar", 0), ("tea with milk without sugar", -3))
    assert fstslu.train(None, grammars=[path]).parse(heard).intent is None


def test_a_usual_confusion_never_changes_a_negation(tmp_path):
    corpus, path = [], tmp_path / "heard.jsonl"
    for said in ["a tea without [milk](remove)", "a thai [lemon](add) tea"] * 15:
        corpus.append(fstslu.Utterance((it := line(said)).text, "order", it.concepts, id=len(corpus)))
    texts = [it.text.replace("without", "with").replace("thai", "tie") for it in corpus]
    path.write_text("\n".join(json.dumps({"id": n, "nbest": [{"text": it}]}) for n, it in enumerate(texts)))
    model = fstslu.train(corpus, asr=[path])
    assert model.parse(nbest(("a tie lemon tea", 0))).text == "a thai lemon tea"
    assert model.parse(nbest(("a tea with milk", 0))).text == "a tea with milk"


def test_a_saved_model_knows_its_negations(models, tmp_path):
    models["fr", False].save(tmp_path / "tea.fstslu")
    heard = nbest(("un thé sans lait", 0), ("un thé avec lait", -2))
    assert is_negated(fstslu.load(tmp_path / "tea.fstslu").parse(heard))


def test_a_dropped_negation_counts_as_lost(tmp_path):
    model = trained("default", "en", False, tmp_path)
    lattice = model.lattice(nbest(("a tea without milk", 0), ("a tea with milk", -3)))
    assert lattice.lost_mass == pytest.approx(1 / (1 + math.exp(3)), abs=0.005)


@pytest.mark.parametrize(
    ("language", "one", "other", "is_same"),
    [
        ("en", "do not", "don t", True),
        ("en", "can t", "cannot", True),
        ("en", "no don t", "no", False),
        ("en", "not without", "without", False),
        ("fr", "n en veux pas", "en veux pas", True),
        ("fr", "ne veux plus", "veux plus", False),
        ("fr", "plus de", "pas de", False),
    ],
)
def test_what_counts_as_the_same_negation(language, one, other, is_same):
    class_of = negations_in(language).class_of
    assert (class_of(one.split()) == class_of(other.split())) == is_same
