import pytest
from hypothesis import given
from hypothesis import strategies as st

from fstslu.corpus import Concept, check_spans
from fstslu.corpus.marked import read_marked
from fstslu.errors import InputError


def test_offsets_count_in_the_text_without_marks():
    parse = read_marked("à [Lyon](city) pour [ deux ](nights = 2) nuits", "a:1", "book")
    assert (parse.text, parse.intent) == ("à Lyon pour  deux  nuits", "book")
    assert parse.concepts == (Concept("city", "Lyon", 2, 6), Concept("nights", "deux", 13, 17, 2))


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("19:30", "19:30"),
        ("007", "007"),
        ('"12"', "12"),
        ("false", False),
        ("NaN", "NaN"),
        ("a=b", "a=b"),
        ('"a (b)"', "a (b)"),
        ('{"amount": 80, "currency": "EUR"}', {"amount": 80, "currency": "EUR"}),
    ],
)
def test_a_value_is_json_or_else_a_string(written, value):
    assert read_marked(f"[x](name={written})", "").concepts[0].value == value


def test_a_concept_may_have_no_words():
    assert read_marked("on[](domain=light)", "").concepts == (Concept("domain", "", 2, 2, "light"),)


def test_other_brackets_are_text():
    parse = read_marked(r"[noise] (a) \[b\](c) [d\]](e)", "")
    assert (parse.text, parse.concepts[0].text) == ("[noise] (a) [b](c) d]", "d]")


@pytest.mark.parametrize("marked", ["[a](b", "[a]()", "[a](=1)", "[a](b=)", "a](b)", "[a [b](c)](d)"])
def test_a_broken_mark_names_its_place(marked):
    with pytest.raises(InputError, match=r"^a\.gram:3: .*mark"):
        read_marked(marked, "a.gram:3")


@given(st.lists(st.sampled_from([*'[]()=\\" a1\n', "](", "[a](b)"])).map("".join))
def test_any_text_gives_sound_spans_or_an_input_error(marked):
    try:
        parse = read_marked(marked, "")
    except InputError:
        return
    check_spans(parse, "")
