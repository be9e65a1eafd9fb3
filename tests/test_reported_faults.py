"""Inputs that users of other tools report as faults, given to a grammar and to the default system."""

import pickle
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from itertools import product
from multiprocessing import get_context

import pytest
from support import line, spans_of, values_of

import fstslu

DEVICES = ["reading lamp", "ceiling fan", "heater", "kettle", "radio"]
ROOMS = ["kitchen", "hall", "attic", "garage", "cellar"]
HOME = f"""
list <device> = {" | ".join(DEVICES)};
list <room> = {" | ".join(ROOMS)};
public <off> = turn off [the] <device> {{device}} | turn it off;
public <set> = set it to 1..100 {{level}};
public <lights> = lights in the <room> {{room}} | the <room> {{room}} lights;
public <wait> = wait 1..60 {{minutes}} min;
public <visit> = visit (Okafor | Lindqvist | Moreau) {{who}} "'s" house | va à "l'" (hôtel | école) {{place}};
"""
EXAMPLES = {
    "off": [f"turn off {the}[{it}](device)" for it in DEVICES for the in ("", "the ")] + ["turn it off"],
    "set": [f"set it to [{it}](level)" for it in ("five", "ten", "20", "sixty", "75")],
    "lights": [f"lights in the [{it}](room)" for it in ROOMS],
    "wait": [f"wait [{it}](minutes)min" for it in (5, 10, 20, 45)],
    "visit": [f"visit [{it}](who)'s house" for it in ("Okafor", "Lindqvist", "Moreau")]
    + [f"va à l'[{it}](place)" for it in ("hôtel", "école")],
}
CORPUS = [line(marked, intent) for intent, examples in EXAMPLES.items() for marked in examples]
STRANGERS = ["uh never mind", "how tall is that mountain", "who won the match last night"]


@pytest.fixture(scope="module")
def of_grammar(tmp_path_factory):
    def of_grammar(text, corpus=None, name="g.gram", **options):
        path = tmp_path_factory.mktemp("grammar") / name
        path.write_text(text, encoding="utf-8")
        return fstslu.train(corpus, grammars=[path], **options)

    return of_grammar


@pytest.fixture(scope="module", params=["grammar", "trained"])
def build(request, of_grammar):
    """Makes a model of either a grammar or a corpus, which say the same."""
    if request.param == "grammar":
        return lambda grammar, corpus, **options: of_grammar(grammar, **options)
    return lambda grammar, corpus, **options: fstslu.train(corpus, **options)


@pytest.fixture(scope="module")
def home(build):
    return build(HOME, CORPUS)


def meaning(parse):
    return parse.intent, values_of(parse)


def names(count):
    syllables = [consonant + vowel for consonant in "bdgklmprvz" for vowel in "aiou"]
    return ["".join(parts) for parts in product(syllables, repeat=3)][:count]


def test_capitals_and_punctuation_change_nothing(home):
    written, plain = home.parse_batch(["Turn off, reading lamp.", "turn off reading lamp"])
    assert meaning(written) == meaning(plain) == ("off", {"device": "reading lamp"})
    assert written.confidence == pytest.approx(plain.confidence, abs=0.01)


@pytest.mark.parametrize(
    ("entry", "heard"),
    [
        ("Mia's lamp", "Mia’s lamp"),
        ("Mia's lamp", "mias lamp"),
        ("wi-fi", "wi fi"),
        ("wi-fi", "WiFi"),
        ("thé vert", "the\u0301 vert"),
        ("客厅灯", "客厅灯"),
        ("बत्ती", "बत्ती"),
    ],
)
def test_an_entry_is_found_however_it_is_spelt(home, entry, heard):
    parse = home.with_lists({"device": [entry]}).parse(f"turn off {heard}")
    assert [(it.value, it.text, it.start) for it in parse.concepts] == [(entry, heard, 9)]
    assert home.systems != ["grammar"] or parse.confidence == pytest.approx(1)


@pytest.mark.parametrize(
    "marked", ["visit [Okafor](who)'s house", "wait [15](minutes)min", "va à l'[hôtel](place)"]
)
def test_a_concept_inside_a_token(home, marked):
    assert spans_of(home.parse(line(marked).text)) == spans_of(line(marked))


@pytest.mark.parametrize(
    ("frame", "taught", "said"),
    [
        ("{} की बत्ती जलाओ", ["रसोई", "कमरे", "बगीचे"], "रसोई"),
        ("打开{}的灯", ["客厅", "厨房", "卧室"], "客厅"),
        ("🙂 order {} now", ["🍕", "👩‍🍳", "🍣"], "👩‍🍳"),
        ("de\u0301ja\u0300 un {} merci", ["café", "thé", "lait"], "cafe\u0301"),
        ("déjà un {} merci", ["cafe\u0301", "the\u0301", "lait"], "café"),
    ],
)
def test_no_character_is_lost_and_offsets_index_the_text(build, frame, taught, said):
    grammar = f"public <say> = {frame.format(' (' + ' | '.join(taught) + ') {it} ')};"
    model = build(grammar, [line(frame.format(f"[{it}](it)"), "say") for it in taught])
    expected = line(frame.format(f"[{said}](it)"))
    parse = model.parse(expected.text)
    assert (parse.text, spans_of(parse), parse.concepts[0].text) == (expected.text, spans_of(expected), said)


@pytest.mark.parametrize("listed", ["toaster", "thé vert", "big old garden pump"])
def test_a_listed_value_that_no_example_has(home, listed):
    model = home.with_lists({"device": [*DEVICES, {"text": listed, "value": "new"}]})
    assert meaning(model.parse(f"turn off the {listed}")) == ("off", {"device": "new"})


def test_a_known_value_in_a_new_position(build):
    model = build(HOME, [*CORPUS, line("the [hall](room) lights", "lights")])
    assert meaning(model.parse("the cellar lights")) == ("lights", {"room": "cellar"})


def test_a_known_value_where_no_example_has_any_value():
    home = fstslu.train(CORPUS)
    assert meaning(home.parse("the cellar lights")) == ("lights", {"room": "cellar"})


@pytest.mark.parametrize("corpus", [None, CORPUS], ids=["grammar", "trained"])
def test_lists_and_ranges_are_not_multiplied_out(of_grammar, corpus, tmp_path):
    def size_with(listed, most):
        rules = f"list <who> = {' | '.join(listed)}; public <pay> = pay <who> {{who}} 1..{most} {{sum}};"
        model = of_grammar(rules, corpus)
        assert meaning(model.parse(f"pay {listed[-1]} {most}")) == ("pay", {"who": listed[-1], "sum": most})
        assert corpus or model.parse(f"pay {listed[-1]} {most + 1}").out_of_scope
        model.save(tmp_path / "model")
        return (tmp_path / "model").stat().st_size

    small, started = size_with(names(4), 15), time.process_time()
    assert size_with(names(400), 1500) < 2 * small + 20_000
    assert time.process_time() - started < 10


def test_a_huge_list_leaves_the_other_intents_as_likely(home):
    small, huge = (home.with_lists({"device": [*DEVICES, *names(count)]}) for count in (1, 20_000))
    texts = ["set it to five", "lights in the hall", "turn it off", "turn off the bababa"]
    assert small.parse_batch(texts) == huge.parse_batch(texts)
    assert [parse.intent for parse in huge.parse_batch(texts)] == ["set", "lights", "off", "off"]


def test_a_huge_list_does_not_tip_a_tie_between_intents(of_grammar):
    model = of_grammar("list <it>; public <start> = start [the] <it> {it}; public <rest> = start the break;")
    small, huge = (model.with_lists({"it": ["break", *names(count)]}) for count in (1, 20_000))
    assert small.nbest("start the break") == huge.nbest("start the break")


def test_a_sentence_of_another_domain_has_no_intent(build, travel_corpus):
    for parse in build(HOME, travel_corpus).parse_batch(STRANGERS):
        assert (parse.intent, parse.concepts, parse.out_of_scope) == (None, (), True), parse


def test_where_no_example_is_out_of_scope_every_stranger_is_rejected(travel_corpus):
    for parse in fstslu.train([it for it in travel_corpus if it.intent]).parse_batch(STRANGERS):
        assert (parse.intent, parse.concepts, parse.out_of_scope) == (None, (), True), parse


@pytest.mark.parametrize(
    ("language", "kind", "taught", "values"),
    [
        (
            "en",
            "number",
            ["five", "twenty one", "two hundred", "70", "ninety nine"],
            {"a hundred": 100, "three hundred and five": 305, "minus three": -3},
        ),
        ("en", "duration", ["ten minutes", "two hours", "half an hour"], {"an hour and a half": "PT1H30M"}),
        ("fr", "number", ["cinq", "vingt et un", "18", "trente"], {"19,5": 19.5}),
    ],
)
def test_spoken_values(build, language, kind, taught, values):
    corpus = [line(f"{verb} [{it}](it)", "set") for it in taught for verb in ("set", "choose")]
    model = build(f"public <set> = set <{kind}> {{it}};", corpus, language=language)
    for said, value in values.items():
        assert values_of(model.parse(f"set {said}")) == {"it": value}
        assert [it.value for it in fstslu.find_values(said, language=language)] == [value]


@pytest.mark.parametrize("text", ["do not set it to five", "turn it off in five minutes", "turn it on"])
def test_a_fuzzy_match_never_changes_the_command(of_grammar, text):
    assert of_grammar(HOME).parse(text).out_of_scope


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("g.gram", "public <a> = <colur>;\n<colour> = red;", r"g\.gram:1:14: .*did you mean <colour>\?"),
        ("g.ini", "[Go]\nway = left\ngo <wya>", r"g\.ini:3:4: .*did you mean <way>\?"),
        (
            "g.yaml",
            "language: en\nintents:\n  Go:\n    data:\n      - sentenses: [go]",
            r"g\.yaml:5:9: .*did you mean .?sentences",
        ),
    ],
)
def test_a_misspelt_rule_or_key_is_placed_and_corrected(of_grammar, name, text, message):
    with pytest.raises(fstslu.FstsluError, match=message):
        of_grammar(text, name=name)


@pytest.fixture(scope="module")
def processes():
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        yield pool


def test_threads_and_processes_give_the_same_results(home, processes):
    texts = [it.text for it in CORPUS] + ["turn of the reeding lamp", "uh never mind"]
    expected = home.parse_batch(texts)
    # A copy, so that the threads race to fill its caches.
    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(pickle.loads(pickle.dumps(home)).parse, texts * 5)) == expected * 5
    assert processes.submit(home.parse_batch, texts).result() == expected
