import math
import random
from collections import Counter
from itertools import combinations

import pytest
from support import line, marks_of, shortest_path, spans_of, values_of

import fstslu
from fstslu.combine.voting import Voters
from fstslu.decode.pipeline import COMBINATIONS, Decoder
from fstslu.lattice import Kind, OutputLabel, Reading, Span, WordLattice
from fstslu.lattice.nbest import NbestLattice
from fstslu.systems.base import PLAIN

WORDS = WordLattice.from_text("a b c d")
GO, STAY = OutputLabel(Kind.INTENT, "go"), OutputLabel(Kind.INTENT, "stay")
GRAMMAR = """#JSGF V1.0 UTF-8 en;
grammar g;
public <get_weather> = sky over ((the big apple){=New York}){city};
"""


class Fixed:
    """A system that always gives one lattice."""

    def __init__(self, name, lattice):
        self.name, self._lattice = name, lattice

    def lattice(self, words, setting, beam):
        return self._lattice


def reading(share, intent, *concepts, heard=(1, 2, 3, 4)):
    """A concept is a name, and the slice of the words that it takes."""
    spans = [Span(name, tuple(heard[first:last]), None) for name, first, last in concepts]
    return Reading(heard, intent, spans, [it[1:] for it in concepts], [], -math.log(share))


def random_lattice(chance):
    readings = []
    for _ in range(chance.randint(1, 5)):
        cuts = [0, *sorted(chance.sample([1, 2, 3], chance.randint(0, 3))), 4]
        concepts = [(chance.choice("xy"), *cuts[at : at + 2]) for at in range(len(cuts) - 1)]
        kept = [concept for concept in concepts if chance.random() < 0.6]
        readings.append(reading(chance.uniform(0.2, 1), chance.choice([GO, STAY]), *kept))
    return NbestLattice(WORDS, readings)


def stages_of(voters, lattices, with_rivals=True):
    decoder = Decoder(systems=list(map(Fixed, voters.names, lattices)), voters=voters)
    return decoder.decode(lattices[0].words, PLAIN, 40.0, with_rivals)


def counted(voters, lattices):
    """The vote, path by path: the posteriors of intents, and of (intent, span) pairs."""
    intents, spans = Counter(), Counter()
    for number, lattice in enumerate(lattices):
        masses = [math.exp(-voters.scales[number] * it.cost) for it in lattice.readings()]
        for path, mass in zip(lattice.readings(), masses, strict=True):
            share = voters.weights[number] * mass / sum(masses)
            intents[path.intent] += share
            for span in path.spans:
                factors = voters.factors.get(span.name)
                spans[path.intent, span] += share * (factors[number] if factors else 1)
    return intents, spans


def best_spans(shares, threshold):
    """Of all sets of concepts that share no word, the one whose odds pass the threshold's by most."""

    def gain(span):
        share = min(shares[span], 0.9999)
        return math.log(share / (1 - share) * (1 - threshold) / threshold)

    choices = [it for size in range(5) for it in combinations(shares, size)]
    apart = [it for it in choices if len(words := sum((s.labels for s in it), ())) == len(set(words))]
    return set(max(apart, key=lambda spans: sum(map(gain, spans))))


@pytest.mark.parametrize("seed", range(30))
def test_voting_equals_brute_force(seed):
    chance = random.Random(seed)
    lattices = [random_lattice(chance) for _ in range(3)]
    scales, factors = ([chance.uniform(0.5, 1) for _ in lattices] for _ in range(2))
    voters = Voters("abc", scales, [0.47, 0.34, 0.19], {"x": factors}, chance.uniform(0.2, 0.5))
    intents, joint = counted(voters, lattices)
    spans = Counter()
    for (_, span), share in joint.items():
        spans[span] += share
    winner = max(intents, key=intents.get)
    given = {span: spans[span] for intent, span in joint if intent == winner}
    for with_rivals in (False, True):
        stages = stages_of(voters, lattices, with_rivals)
        assert stages.evidence.intent_posteriors() == pytest.approx(dict(intents), abs=1e-5)
        assert stages.evidence.span_posteriors() == pytest.approx(dict(spans), abs=1e-5)
        best = next(stages.decided.readings())
        assert (best.intent, set(best.spans)) == (winner, best_spans(given, voters.threshold))


def test_one_system_voting_alone_keeps_its_posteriors(travel_crf, travel_test):
    for utterance in travel_test[:15]:
        lattice = travel_crf.lattice(utterance.text, stage="crf")
        vote = stages_of(Voters.equal(["crf"]), [lattice]).evidence
        for own, voted in (
            (lattice.intent_posteriors(), vote.intent_posteriors()),
            (lattice.span_posteriors(), vote.span_posteriors()),
        ):
            assert set(voted) <= set(own)
            assert {key: voted.get(key, 0.0) for key in own} == pytest.approx(own, abs=2e-3)


def test_a_system_with_no_path_abstains():
    sure = NbestLattice(WORDS, [reading(1, GO, ("x", 0, 2))])
    unsure = NbestLattice(WORDS, [reading(0.5, GO), reading(0.5, STAY)])
    voters = Voters("abc", [1.0] * 3, [0.3, 0.6, 0.1])
    stages = stages_of(voters, [sure, NbestLattice(WORDS, []), unsure])
    assert stages.evidence.intent_posteriors() == pytest.approx({GO: 0.875, STAY: 0.125}, abs=1e-4)
    assert stages.evidence.span_posteriors() == pytest.approx({Span("x", (1, 2), None): 0.75})


def test_where_all_abstain_there_is_no_reading():
    assert not list(stages_of(Voters.equal("ab"), [NbestLattice(WORDS, [])] * 2).decided.readings())


def test_systems_that_chose_different_words_pool_their_votes():
    words = fstslu.from_nbest([{"text": "to lyon", "score": -0.5}, {"text": "two lyon now", "score": -1.0}])
    first, second = (tuple(string.labels) for string in words.strings(2))
    paths = [
        reading(1, GO, ("city", 1, 2), heard=first),
        reading(1, GO, ("city", 1, 2), heard=second),
        reading(1, GO, ("name", 1, 2), heard=first),
    ]
    # Neither vote for the city would pass by itself.
    voters = Voters("abc", [1.0] * 3, [0.3, 0.3, 0.4], threshold=0.35)
    best = next(stages_of(voters, [NbestLattice(words, [it]) for it in paths]).decided.readings())
    assert best.placed(words) == ("to lyon", [(3, 7)])
    assert [span.name for span in best.spans] == ["city"]


def test_a_grammar_votes_where_it_matches_and_else_abstains(travel_corpus, tmp_path):
    (tmp_path / "g.gram").write_text(GRAMMAR, encoding="utf-8")
    fstslu.train(travel_corpus[::3], grammars=tmp_path / "g.gram", system="crf,grammar").save(tmp_path / "m")
    model = fstslu.load(tmp_path / "m")
    assert model.systems == ["crf", "grammar"]
    for text, voters in (("sky over the big apple", {"crf", "grammar"}), ("a room in Lyon", {"crf"})):
        assert {it.origins[0] for it in model.lattice(text, stage="system").readings()} == voters
    assert values_of(model.parse("sky over the big apple")) == {"city": "New York"}
    voted, alone = model.parse("a room in Lyon"), model.only("crf").parse("a room in Lyon")
    assert (voted.intent, spans_of(voted)) == (alone.intent, spans_of(alone))
    assert voted.confidence == pytest.approx(alone.confidence, abs=0.15)


@pytest.mark.parametrize("combine", COMBINATIONS)
def test_a_combination_trains_saves_loads_and_parses(combine, travel_corpus, travel_test, tmp_path):
    model = fstslu.train(travel_corpus[::2], travel_corpus[1::12], system="crf,logpos,svm", combine=combine)
    model.save(tmp_path / "model")
    loaded, texts = fstslu.load(tmp_path / "model"), [it.text for it in travel_test]
    parses = loaded.parse_batch(texts)
    assert [(it.intent, spans_of(it)) for it in parses] == [
        (it.intent, spans_of(it)) for it in model.parse_batch(texts)
    ]
    assert fstslu.score(travel_test, parses).to_dict()["f1"] > 70
    for parse in parses[::6]:
        marks = shortest_path(loaded.lattice(parse.text).fst)[1]
        assert [mark for mark in marks if not mark.startswith(("close", "origin:", "value:"))] == marks_of(
            parse
        )
        assert spans_of(loaded.nbest(parse.text, 3)[0]) == spans_of(parse)
    heard = fstslu.from_sausage([[["weather", 0.8], ["whether", 0.2]], [["in", 1.0]], [["paris", 1.0]]])
    assert (loaded.parse(heard).text, spans_of(loaded.parse(heard))) == (
        "weather in paris",
        [("city", 11, 16)],
    )
    assert (loaded.parse("").intent, loaded.parse("").concepts) == (None, ())


@pytest.mark.parametrize("combine", COMBINATIONS)
def test_a_corpus_without_intents_can_be_combined(combine):
    corpus = [line("fly to [new york](city)"), line("leave [today](day) please")]
    model = fstslu.train(corpus * 5, system="crf,svm", combine=combine)
    for known in corpus:
        parse = model.parse(known.text)
        assert (parse.intent, spans_of(parse), parse.out_of_scope) == (None, spans_of(known), False)


def test_the_number_of_jobs_changes_nothing(travel_corpus, tmp_path):
    for jobs in (1, 2):
        fstslu.train(travel_corpus[::4], system="crf,svm", jobs=jobs).save(tmp_path / str(jobs))
    assert (tmp_path / "1").read_bytes() == (tmp_path / "2").read_bytes()
