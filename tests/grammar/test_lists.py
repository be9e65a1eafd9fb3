from itertools import product

import pytest

import fstslu

GRAMMAR = "list <thing>; public <start> = start [the] <thing> {thing}; public <rest> = start the break;"


def names(count):
    syllables = [consonant + vowel for consonant in "bdgklmprvz" for vowel in "aiou"]
    return ["".join(parts) for parts in product(syllables, repeat=3)][:count]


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
def test_an_entry_is_found_however_it_is_spelt(model_of, entry, heard):
    parse = model_of(GRAMMAR).with_lists({"thing": [entry]}).parse(f"start {heard}")
    assert [(it.value, it.text, it.start) for it in parse.concepts] == [(entry, heard, 6)]
    assert parse.confidence == pytest.approx(1)


def test_numbers_in_an_entry_do_not_run_together(model_of, meaning):
    model = model_of(GRAMMAR).with_lists({"thing": ["pump 15", "fan 2"]})
    assert meaning(model, "start pump 1 5") is None
    assert meaning(model, "start fan two") == ("start", {"thing": "fan 2"})


def test_with_lists_replaces_a_list_and_leaves_the_old_model(model_of, meaning):
    first = model_of("list <a> = kettle; list <b> = porch; public <go> = put <a> {a} near <b> {b};")
    second = first.with_lists({"a": [{"text": "toaster", "value": {"id": 4}}]})
    assert meaning(second, "put toaster near porch") == ("go", {"a": {"id": 4}, "b": "porch"})
    assert meaning(second, "put kettle near porch") is None
    assert meaning(second, "put kettel near porch") is None
    assert meaning(first, "put kettle near porch") == ("go", {"a": "kettle", "b": "porch"})
    assert meaning(first, "put toaster near porch") is None


@pytest.mark.parametrize(
    "entries",
    ["kettle", 3, [3], [{"value": 1}], [{"text": "a", "valeu": 1}], [{"text": "a", "value": object()}]],
)
def test_bad_entries_are_refused(model_of, entries):
    with pytest.raises(fstslu.FstsluError, match="entr"):
        model_of(GRAMMAR).with_lists({"thing": entries})


def test_a_list_file(write, model_of, meaning):
    write("things.txt", "# things\nkettle\n\nbig fan -> 12\nspy\t007\noven \t\t 2.5\nhob\t->\tstove\n")
    model = model_of(GRAMMAR.replace("<thing>;", '<thing> = "things.txt";'))
    for said, value in {"kettle": "kettle", "big fan": 12, "spy": "007", "oven": 2.5, "hob": "stove"}.items():
        assert meaning(model, f"start {said}") == ("start", {"thing": value})
    assert meaning(model, "start things") is None


def test_lists_and_ranges_are_not_multiplied_out(model_of, meaning, tmp_path):
    listed = names(400)
    model = model_of(f"list <who> = {' | '.join(listed)}; public <pay> = pay <who> {{who}} 1..1500 {{sum}};")
    assert meaning(model, f"pay {listed[-1]} 1500") == ("pay", {"who": listed[-1], "sum": 1500})
    assert meaning(model, f"pay {listed[-1]} 1501") is None
    model.save(tmp_path / "model")
    assert (tmp_path / "model").stat().st_size < 50_000


def test_a_huge_list_changes_no_probability(model_of):
    small, huge = (model_of(GRAMMAR).with_lists({"thing": ["break", *names(n)]}) for n in (1, 20_000))
    for text in ("start the break", "start bababa"):
        before, after = ([(it.intent, it.confidence) for it in model.nbest(text)] for model in (small, huge))
        assert before == after
        assert before[0][0]
