import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fstslu.text import closed_end, match_key, tokenise, words_of


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Turn off, reading lamp.", "turn off reading lamp"),
        ("Okafor's", "okafor s"),
        ("15min", "15 min"),
        ("l’hôtel", "l hôtel"),
        ("नमस्ते दुनिया", "नमस्ते दुनिया"),
        ("打开客厅的灯", "打 开 客 厅 的 灯"),
        ("ok👍🏽", "ok 👍🏽"),
        ("-3,5° at 7:30", "- 3 , 5 ° at 7 : 30"),
        ("ＡＢ １２", "ab 12"),
        (" ?! ", ""),
    ],
)
def test_words(text, words):
    assert words_of(text) == words.split()


def test_composed_and_decomposed_letters_are_one_word():
    decomposed = unicodedata.normalize("NFD", "thé vert")
    assert words_of(decomposed) == words_of("thé vert")
    assert [token[1:] for token in tokenise(decomposed)] == [(0, 4), (5, 9)]


@pytest.mark.parametrize("spellings", [["Mia's lamp", "Mia’s lamp", "mias lamp"], ["wi-fi", "wi fi", "WiFi"]])
def test_spellings_of_a_name_share_a_key(spellings):
    assert len({match_key(words_of(spelling)) for spelling in spellings}) == 1


def test_numbers_do_not_run_together():
    assert match_key(["1", "5"]) != match_key(["15"])


@pytest.mark.parametrize(("text", "end", "closed"), [("7 p.m.", 5, 6), ("Lyon.", 4, 4), ("a (b) c", 4, 5)])
def test_a_span_keeps_the_punctuation_that_it_needs(text, end, closed):
    assert closed_end(text, 0, end) == closed


@given(st.text())
def test_tokens_are_ordered_and_lose_no_letter_or_digit(text):
    tokens = tokenise(text)
    bounds = [offset for token in tokens for offset in token[1:]]
    assert bounds == sorted(bounds)
    assert all(token.word for token in tokens)
    covered = {at for token in tokens for at in range(token.start, token.end)}
    assert all(at in covered for at, character in enumerate(text) if character.isalnum() and character != "ʼ")


@given(st.text("aZ09é.-' \n"))
def test_the_words_are_those_of_the_tokens(text):
    assert words_of(text) == [token.word for token in tokenise(text)]


@given(st.lists(st.text("a1é.,-:$'中", max_size=5), max_size=4))
def test_pieces_between_spaces_tokenise_alone(pieces):
    assert words_of(" ".join(pieces)) == [word for piece in pieces for word in words_of(piece)]
