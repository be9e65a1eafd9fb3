import pytest

import fstslu


def test_tags_give_concepts_and_values(model_of, meaning):
    model = model_of("""
        #JSGF V1.0;
        grammar cafe; // a comment
        /* another */
        public <order> = [a] <size> {size} ("flat white" | tea) {drink} [to go {away=true}] <NULL> {shop=7a};
        <size> = (big | large) {=L} | small;
    """)
    expected = {"size": "L", "drink": "flat white", "away": True, "shop": "7a"}
    assert meaning(model, "a big flat white to go") == ("order", expected)
    assert meaning(model, "small tea") == ("order", {"size": "small", "drink": "tea", "shop": "7a"})


def test_a_repeated_concept_is_found_each_time(model_of):
    parse = model_of("public <add> = add ((salt | oil) {item})+;").parse("add salt, oil")
    assert [(it.text, it.start) for it in parse.concepts] == [("salt", 4), ("oil", 10)]


def test_weights_share_out_the_probability(model_of):
    model = model_of("public <pick> = /1/ bass {fish} | /3/ bass {sound} | /0/ trout;")
    assert [parse.concepts[0].name for parse in model.nbest("bass", 2)] == ["sound", "fish"]
    assert model.parse("bass").concepts[0].confidence == pytest.approx(0.75, abs=0.01)
    assert model.parse("trout").intent is None


@pytest.mark.parametrize(("said", "level"), [("15", 15), ("ten", 10), ("12", None), ("25", None)])
def test_a_range_has_its_bounds_and_step(model_of, meaning, said, level):
    model = model_of("public <set> = set level 0..20,5 {level};")
    assert meaning(model, f"set level {said}") == (level and ("set", {"level": level}))


def test_imported_rules_are_not_intents(write, model_of, meaning):
    write("com/shop/food.gram", "grammar com.shop.food; public <fruit> = fig | <hidden>; <hidden> = plum;")
    model = model_of("import <com.shop.food.*>; public <buy> = buy <fruit> {a} <food.fruit> {b};")
    assert model.intents == ["buy"]
    assert meaning(model, "buy plum fig") == ("buy", {"a": "plum", "b": "fig"})


def test_files_may_import_each_other(write, model_of):
    write("other.gram", "grammar other; import <g.go>; public <more> = and <go>;")
    model = model_of("grammar g; import <other.more>; public <go> = walk [<more>];")
    assert model.parse("walk and walk and walk").intent == "go"


def test_the_header_names_the_encoding_and_the_language(tmp_path):
    (tmp_path / "g.gram").write_bytes("#JSGF V1.0 ISO8859-1 fr;\npublic <boire> = un thé;".encode("latin-1"))
    model = fstslu.train(grammars=[tmp_path / "g.gram"])
    assert (model.language, model.parse("un thé").confidence) == ("fr", pytest.approx(1))


def test_skipped_phrases_cost_nothing(model_of):
    parse = model_of("skip if you can; public <go> = go home;").parse("go if you can home")
    assert (parse.intent, parse.confidence) == ("go", pytest.approx(1))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("pubic <a> = red;", "1:1: expected a statement such as `<name> = words;`; did you mean 'public'?"),
        ("import <gone.*>;\npublic <a> = red;", "1:8: cannot import <gone.*>: there is no gone.gram"),
        ("public <a> = red\n<b> = blue;", "2:5: unexpected =; is the ; missing"),
        ("public <a> = red", "1:14: expected ;"),
        ("public <a> = (red;", "1:14: this ( is never closed"),
        ("public <a> = (red];", "1:18: expected ) before this ]"),
        ("public <a> = red | ;", "1:18: expected a word"),
        ("public <a> = /1/ red | blue;", "1:18: give a weight to every alternative"),
        ("public <a> = /-1/ red;", "1:14: /-1/ is not a weight"),
        ("public <a> = 9..1;", "1:14: a range must go upwards"),
        ("public <a> = red;\n<a> = blue;", "2:1: <a> is already defined at g.gram:1:8"),
        ('public <a> = <b>; list <b> = "gone.txt";', "1:30: there is no list file gone.txt"),
        ("<a> = red;", " the grammar has no intent"),
    ],
)
def test_errors_give_the_place_and_the_cause(error_of, text, message):
    assert error_of(text).startswith(f"g.gram:{message}")


def test_a_private_rule_cannot_be_imported(write, error_of):
    write("other.gram", "grammar other; <secret> = red;")
    assert "other.gram has no public rule <secret>" in error_of("import <other.secret>; public <a> = b;")


def test_a_range_of_long_numbers_is_exact(model_of, meaning):
    model = model_of(
        "public <a> = card 0..9999999999999999{n}; public <b> = even 0..99999999999999999999,2{n};"
    )
    for number in 12345, 9999999999999999:
        assert meaning(model, f"card {number}") == ("a", {"n": number})
    assert meaning(model, f"card {10**16}") is None
    assert meaning(model, f"even {10**19 + 2}") == ("b", {"n": 10**19 + 2})
    assert meaning(model, f"even {10**19 + 1}") is None


@pytest.mark.parametrize("written", ["0.." + "9" * 31, "0..1.0123456789", "1..1,000,000", "0..1e6"])
def test_a_faulty_range_is_not_taken_for_a_word(error_of, written):
    assert error_of(f"public <a> = card {written};").startswith("g.gram:1:19: a range is written as")
