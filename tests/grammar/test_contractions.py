from itertools import permutations

import pytest

import fstslu

FORMS = [
    ("what's", "what is", "whats", "what’s"),
    ("i'd", "i would"),
    ("don't", "do not", "dont"),
    ("can't", "cannot", "can not", "cant"),
    ("won't", "will not"),
    ("that's not", "that isn't", "that is not"),
    ("let's", "let us"),
    ("i'll", "i will"),
    ("they're", "they are", "theyʼre"),
]


@pytest.mark.parametrize("forms", FORMS, ids=lambda forms: forms[0])
@pytest.mark.parametrize(
    "grammar",
    [
        'public <go> = "{}" go home {{place}};',
        'list <name> = "{}" go; public <go> = <name> home {{place}};',
        'skip "{} go"; public <go> = home {{place}};',
    ],
    ids=["template", "entry", "skip phrase"],
)
def test_forms_match_each_other_at_no_cost(model_of, grammar, forms):
    models = {form: model_of(grammar.format(form)) for form in forms}
    for written, said in permutations(forms, 2):
        text = f"{said} go home"
        parse = models[written].parse(text)
        assert (parse.intent, parse.confidence) == ("go", pytest.approx(1)), (written, said)
        assert [(it.start, it.end) for it in parse.concepts] == [(len(text) - 4, len(text))]


def test_offsets_inside_and_around_a_contraction(model_of):
    model = model_of("list <song> = Do Not Stop; public <go> = (i | we) {who} would play <song> {song};")
    found = [(it.text, it.value) for it in model.parse("We’d play Don't Stop").concepts]
    assert found == [("We", "We"), ("Don't Stop", "Do Not Stop")]


def test_free_text_stays_as_it_was_said(model_of, meaning):
    model = model_of("public <note> = i will note <ANY> {text};")
    parse = model.parse("I'll note what's up, do not wait")
    assert [(it.value, it.confidence) for it in parse.concepts] == [("what's up, do not wait", 1)]
    assert meaning(model, "i'll noat that it's late") == ("note", {"text": "that it's late"})


def test_the_form_that_was_said_wins(model_of, meaning):
    model = model_of(
        """list <song> = I Am | "I'm"; public <play> = play <song> {song} [for <ANY> {who}];
        public <long> = what is <ANY>; public <short> = what's <ANY>;"""
    )
    assert meaning(model, "play i'm for ann") == ("play", {"song": "I'm", "who": "ann"})
    assert meaning(model, "play i am") == ("play", {"song": "I Am"})
    assert [model.parse(text).intent for text in ("what is up", "what's up")] == ["long", "short"]


def test_a_possessive_is_no_contraction(model_of, meaning):
    model = model_of(
        """list <who> = tom | the door; list <what> = fan | open;
        public <is> = <who> {who} is <what> {what}; public <has> = start <who> {who} 's <what> {what};"""
    )
    assert meaning(model, "tom's fan") is None
    assert meaning(model, "start tom is fan") is None
    assert meaning(model, "the door's open") == ("is", {"who": "the door", "what": "open"})


def test_a_long_form_is_not_the_word_that_its_contraction_spells(model_of, meaning):
    model = model_of("list <word> = well | shell | ill; public <look> = look up <word> {word};")
    assert [meaning(model, f"look up {it} will") for it in ("we", "she", "i")] == [None] * 3


def test_a_contraction_keeps_its_negation(model_of, meaning):
    model = model_of("public <do> = do open the door; public <can> = i can open the door;")
    for text in (
        "don't open the door",
        "dont open the door",
        "i can't open the door",
        "i cannot open the door",
    ):
        assert meaning(model, text) is None


def test_contractions_in_a_lattice_and_in_french(model_of, meaning):
    words = fstslu.from_nbest([{"text": "watts the thyme of it"}, {"text": "what's the time"}])
    assert meaning(model_of("public <time> = what is the time;"), words) == ("time", {})
    model = model_of("public <bruit> = il y a du bruit;", language="fr")
    assert model.parse("y'a du bruit").confidence == pytest.approx(1)
    assert meaning(model, "y'a du bruit") == ("bruit", {})
