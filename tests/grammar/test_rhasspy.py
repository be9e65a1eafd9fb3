import pytest

import fstslu

SENTENCES = r"""
# a comment
[Brew]
size = (small | big:large){size}
brew [a] <size> ($drink){drink}
\[now] boil (1..9){cups} cups (:kettle){tool}

[Pour]  ; another
pour <Brew.size> (one:1 | two:2){count!int}
pour (it all){amount:everything}
pour for $guest # and a third
"""


def test_a_profile(write, meaning, tmp_path):
    write("sentences.ini", SENTENCES)
    write("profile.json", '{"wake": {}}')
    write("slots/drink", "tea\n(flat white | latte):coffee\n")
    write("slots/guest", "(ada | bo){guest}\n")
    model = fstslu.train(grammars=[tmp_path])
    expected = {
        "brew a big tea": ("Brew", {"size": "large", "drink": "tea"}),
        "brew small flat white": ("Brew", {"size": "small", "drink": "coffee"}),
        "now boil five cups": ("Brew", {"cups": 5, "tool": "kettle"}),
        "boil 10 cups": None,
        "pour small two": ("Pour", {"size": "small", "count": 2}),
        "pour it all": ("Pour", {"amount": "everything"}),
        "pour for bo": ("Pour", {"guest": "bo"}),
    }
    assert {text: meaning(model, text) for text in expected} == expected


def test_an_unfinished_line_goes_on(model_of, meaning):
    model = model_of("[Go]\nway = (left |\n  right)\ngo <way>{way}\n  walk on", "g.ini")
    assert meaning(model, "go right") == ("Go", {"way": "right"})
    assert meaning(model, "walk on") == ("Go", {})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("go", "1:1: expected an [Intent] line"),
        ("[Go]\ngo $rom", "2:4: there is no slot file slots/rom; did you mean $room?"),
        ("[Go]\ngo on{a!itn}", "2:6: there is no converter !itn"),
        ("[Go]\ngo (on", "2:4: this ( is never closed"),
        ("[Go]\nr = a <r> b | c\n<r>", "2:7: <Go.r> refers to itself"),
    ],
)
def test_errors_give_the_place_and_the_cause(write, error_of, text, message):
    write("slots/room", "den")
    assert error_of(text, "g.ini").startswith(f"g.ini:{message}")
