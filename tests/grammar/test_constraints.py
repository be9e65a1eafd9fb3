import pytest

import fstslu


def trained(factory, text, **options):
    path = factory.mktemp("grammar") / "g.gram"
    path.write_text(text, encoding="utf-8")
    return fstslu.train(grammars=[path], **options)


def values(model, text):
    """The concepts' values in order, or None where the model abstains."""
    parse = model.parse(text)
    return parse.intent and [concept.value for concept in parse.concepts]


@pytest.fixture(scope="module")
def polite(tmp_path_factory):
    grammar = """
        skip please | thank you | can you | i want | for me;
        list <song> = Please Stay | Stay | Thank You Next | Cry For Me | Cry | I Want Candy | Candy;
        public <play> = play <song> {song};
        public <next> = play next;
        public <say> = announce [that] <ANY> {message};
        public <add> = add <ANY> {item} to my list;
        public <send> = send <song> {song} to <ANY> {who};
        public <timer> = <ANY> {label} timer;
    """
    return trained(tmp_path_factory, grammar)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("announce thank you for coming", ["thank you for coming"]),
        ("can you announce please come down", ["please come down"]),
        ("announce um can you please come down", ["can you please come down"]),
        ("announce please that lunch is ready", ["lunch is ready"]),
        ("announce come down please and eat", ["come down please and eat"]),
        ("add thank you cards to my lizt", ["thank you cards"]),
        ("announce thank you", ["thank you"]),
        ("add thank you cards to my list please", ["thank you cards"]),
        ("announce " + "please come " * 20, [("please come " * 20).strip()]),
        ("announce lunch is ready please", ["lunch is ready"]),
        ("announce lunch is ready, please, thank you", ["lunch is ready"]),
        ("add milk for me to my list", ["milk"]),
        ("announce remember to say thank you", ["remember to say thank you"]),
        ("announce this is all i want", ["this is all i want"]),
        ("please pasta timer", ["pasta"]),
    ],
)
def test_free_text_keeps_skip_phrases_that_do_not_frame_the_request(polite, text, expected):
    assert values(polite, text) == expected


def test_a_trimmed_skip_phrase_leaves_a_second_reading(polite):
    found = [it.concepts[0] for it in polite.nbest("announce bake a cake for me", 2)]
    assert [it.value for it in found] == ["bake a cake", "bake a cake for me"]
    assert [it.confidence for it in found] == pytest.approx([0.9, 0.1])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("play please stay", ["Please Stay"]),
        ("please play please stay please", ["Please Stay"]),
        ("please play stay", ["Stay"]),
        ("play cry for me", ["Cry For Me"]),
        ("i want play i want candy", ["I Want Candy"]),
        ("play thank you next", ["Thank You Next"]),
        ("play please stey", ["Please Stay"]),
        ("send please stay to my sister", ["Please Stay", "my sister"]),
    ],
)
def test_names_keep_skip_phrases(polite, text, expected):
    assert values(polite, text) == expected


@pytest.fixture(scope="module")
def labelled(tmp_path_factory):
    grammar = """
        list <thing> = heater a | vitamin a tablets | a wing lights | b wing lights | model s | a c unit
            | boiler | north gate | The Office | A Quiet Place | Once Upon a Time | Lord of the Rings
            | tom's fan;
        public <off> = turn off [the] <thing> {thing} | turn [the] <thing> {thing} off;
        public <set> = set <thing> {thing} [to] 1..100 {level};
        public <plan> = switch over to plan a;
        public <timer> = start a new timer;
    """
    return trained(tmp_path_factory, grammar)


@pytest.mark.parametrize(
    "text",
    [
        "turn off the heater",
        "turn the heater off",
        "turn off heater the",
        "turn off heater oh",
        "set heater to fifty",
        "turn off the vitamin tablets",
        "turn off the wing lights",
        "turn off the model",
        "turn off the c unit",
        "switch over to plan",
        "turn off boiler a",
        "turn boiler a off",
        "set boiler a fifty",
        "turn off the north a gate",
    ],
)
def test_a_label_is_neither_supplied_nor_dropped(labelled, text):
    assert values(labelled, text) is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("turn off heater a", ["heater a"]),
        ("turn off the heeter a", ["heater a"]),
        ("turn off office", ["The Office"]),
        ("turn off quiet place", ["A Quiet Place"]),
        ("turn off once upon time", ["Once Upon a Time"]),
        ("turn off lord of rings", ["Lord of the Rings"]),
        ("turn off tom fan", ["tom's fan"]),
        ("turn off a boiler", ["boiler"]),
        ("start new timer", []),
    ],
)
def test_real_articles_are_forgiven(labelled, text, expected):
    assert values(labelled, text) == expected


def test_french_labels(model_of):
    grammar = """
        list <lieu> = bloc a | tour d | zone l | chambre un | aile est | salle d'eau | la cave | quai;
        public <allumer> = allume tout dans [le] <lieu> {lieu};
    """
    model = model_of(grammar, language="fr")
    for name in ("le bloc", "tour", "zone", "chambre", "aile", "le quai d", "le quai l"):
        assert values(model, f"allume tout dans {name}") is None, name
    for said, name in {"le bloc à": "bloc a", "salle eau": "salle d'eau", "cave": "la cave"}.items():
        assert values(model, f"allume tout dans {said}") == [name]


@pytest.fixture(scope="module")
def counting(tmp_path_factory):
    grammar = """
        list <lamp> = lamp 1 | lamp twenty | desk lamp | radio five;
        list <unit> = dozen | kilos;
        public <order> = order 1..20 {count} 1..20 {size} inch pizzas;
        public <set> = set it to 0..100 {level} [[and] 0..100 {second}];
        public <dim> = dim <lamp> {lamp} [to] 0..100 {level};
        public <add> = add 1..20 {count} <ANY> {item};
        public <buy> = buy 1..20 {count} <unit> {unit};
        public <span> = heat from 1..30 {low} to 1..30 {high} degrees;
        public <between> = pick between <number> {low} and <number> {high};
        public <wait> = wait 1..9 {hours} and (a half | three quarters) hours;
        public <version> = install 1..9 {major} point 1..9 {minor};
    """
    return trained(tmp_path_factory, grammar)


@pytest.mark.parametrize(
    "text",
    [
        "order twenty five inch pizzas",
        "order twenty-five inch pizzas",
        "order twenty uh five inch pizzas",
        "order twenty like five inch pizzas",
        "order twenty fife inch pizzas",
        "order 25 inch pizzas",
        "set it to one hundred twenty",
        "set it to one hundred and twenty",
        "set it to two hundred",
        "set it to hundred five",
        "dim lamp one hundred",
        "dim lamp twenty five",
        "dim lamp 25",
        "dim desk lamp two hundred",
        "dim desk lamp to 1 5",
        "add twenty five apples",
        "add one hundred apples",
        "add two and a half apples",
        "heat from twenty five degrees",
        "heat from twenty two degrees",
    ],
)
def test_a_number_is_not_split(counting, text):
    assert values(counting, text) is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("order two twelve inch pizzas", [2, 12]),
        ("order 2 12 inch pizzas", [2, 12]),
        ("order twenty twelve inch pizzas", [20, 12]),
        ("order fifteen uh ten inch pizzas", [15, 10]),
        ("set it to twenty five", [25]),
        ("set it to ten and twenty", [10, 20]),
        ("dim lamp 1 5", ["lamp 1", 5]),
        ("dim lamp twenty to five", ["lamp twenty", 5]),
        ("dim desk lamp two fifty", ["desk lamp", 50]),
        ("add twenty apples", [20, "apples"]),
        ("buy two dozen", [2, "dozen"]),
        ("heat from twenty too thirty degrees", [20, 30]),
        ("pick between one hundred and two hundred", [100, 200]),
        ("wait two and a half hours", [2]),
        ("wait two and three quarters hours", [2]),
        ("install three point five", [3, 5]),
    ],
)
def test_numbers_side_by_side_still_match(counting, text, expected):
    assert values(counting, text) == expected


def test_a_number_is_not_split_in_a_lattice(counting):
    texts = ["order twenty five inch pizzas", "order twenty nine inch pizzas"]
    assert values(counting, fstslu.from_nbest([{"text": text} for text in texts])) is None


@pytest.mark.parametrize(
    ("language", "whole", "two"),
    [
        ("fr", ["vingt cinq", "vingt-cinq", "dix sept", "quatre vingt", "vingt et un"], "deux douze"),
        ("es", ["treinta y cinco"], "dos doce"),
    ],
)
def test_numbers_are_not_split_in_other_languages(model_of, language, whole, two):
    model = model_of("public <order> = pizza 1..30 {count} [et | y] 1..30 {size} cm;", language=language)
    assert [values(model, f"pizza {number} cm") for number in whole] == [None] * len(whole)
    assert values(model, f"pizza {two} cm") == [2, 12]
