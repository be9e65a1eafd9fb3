import math
import random
import re
from xml.etree import ElementTree

import pytest
from support import all_paths, line, random_graph

import fstslu
from fstslu.lattice import WordLattice
from fstslu.lattice.drawing import draw, write_drawing
from fstslu.lattice.picture import Picture
from fstslu.lattice.words import words_in

SAUSAGE = [[["rain", 0.9], ["train", 0.1]], [["in", 0.6], ["", 0.4]], [["Oslo", 1.0]]]


def texts_of(svg):
    return [node.text for node in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]


@pytest.mark.parametrize("seed", range(30))
def test_a_picture_has_the_paths_of_its_lattice(seed):
    graph = random_graph(random.Random(seed), arcs=8, labels=1)
    picture = Picture.of(WordLattice(graph, words_in("a")), 100)
    paths = sorted(all_paths(graph))
    assert [cost for cost, _ in picture.graph.paths()] == pytest.approx([cost for cost, _ in paths])
    assert not picture.note
    for cost, arcs in paths:
        shown = [picture.arcs[arc] for arc in picture.path_of(arcs)]
        assert [part for arc in shown for part in arc.parts] == arcs
        assert sum(arc.cost for arc in shown) == pytest.approx(cost)
    assert [part for arc in picture.arcs if not arc.rank for part in arc.parts] == paths[0][1]


def test_the_best_path_is_marked_and_width_follows_the_posterior():
    source = draw(fstslu.from_sausage(SAUSAGE), "dot").decode()
    edges = re.findall(r'>(\w+)</FONT>.* color="(#\w+)" penwidth=([\d.]+)', source)
    assert {word for word, colour, _ in edges if colour == edges[0][1]} == {"rain", "in", "Oslo"}
    assert [word for word, *_ in sorted(edges, key=lambda it: it[2])] == ["train", "ε", "in", "rain", "Oslo"]


def test_a_large_lattice_is_pruned_and_says_so():
    lattice = fstslu.from_sausage([[[word, 0.2] for word in "abcde"]] * 10)
    assert "Pruned for drawing: 20 of 50 arcs, with under 0.1% of the probability." in texts_of(
        draw(lattice, max_arcs=20)
    )
    assert len(Picture.of(lattice, 1).arcs) == 10
    assert math.isfinite(Picture.of(lattice, 13).graph.backward(semiring="log")[0])


def test_odd_words_stay_text():
    words = ["[noise]", "<s>", '"a"', "</script>", "&", "\\N", "b\\", "{c|", "<!--d", "e]]>"]
    assert texts_of(draw(WordLattice.from_text(" ".join(words)))) == words
    assert texts_of(draw(WordLattice.from_text("a\x1b"))) == ["a\ufffd"]


def test_a_concept_lattice_shows_intents_and_concepts(travel_crf):
    texts = texts_of(travel_crf.lattice("will it rain in San Jose")._repr_svg_())
    assert {"get_weather", "San", "city", "Jose", "…city"} <= set(texts)


def test_formats(tmp_path):
    write_drawing(fstslu.from_sausage(SAUSAGE), tmp_path / "a.PNG")
    assert (tmp_path / "a.PNG").read_bytes().startswith(b"\x89PNG")
    assert texts_of(draw(fstslu.from_nbest([]))) == ["ε"]
    with pytest.raises(fstslu.FstsluError, match=r"must end in \.svg"):
        write_drawing(fstslu.from_sausage(SAUSAGE), tmp_path / "a.gif")


def test_without_graphviz(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    lattice = fstslu.from_sausage(SAUSAGE)
    assert draw(lattice, "dot").startswith(b"digraph")
    with pytest.raises(fstslu.FstsluError, match="apt install graphviz"):
        draw(lattice)
    with pytest.warns(fstslu.FstsluWarning, match="`dot`"):
        assert lattice._repr_svg_() is None


def test_a_parse_in_a_notebook():
    html = line("<s> for [two](nights) </script>", "<b>", nights=2)._repr_html_()
    assert "".join(ElementTree.fromstring(html).itertext()) == "<b><s> for two nights = 2 </script>"
