"""The page in headless Chromium. `visit.js` uses it as a person would, and reports what it saw."""

import html
import json
import re
import subprocess
from pathlib import Path

import pytest
from support import chromium_command, line

import fstslu
from fstslu.inspector import inspect, inspection_page

ODD = '😀 [noise] <s> "a" </script><img/src=x> <!-- $data rain in Oslo'


@pytest.fixture(scope="module")
def seen(voting, tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    reference = line("somewhere to sleep for [two](nights) in [San Jose](city)", "book_hotel")
    others = [
        inspect(voting, reference.text, reference=reference),
        inspect(voting, fstslu.from_sausage([[["rain", 0.6], ["train", 0.4]], [["in", 0.5], ["", 0.5]]] * 4)),
        inspect(voting, fstslu.from_nbest([])),
    ]
    visit = Path(__file__).with_name("visit.js").read_text(encoding="utf-8")
    scripts = f"<script>const others = {json.dumps(others)};{visit}</script>"
    page = folder / "page.html"
    page.write_text(inspection_page(inspect(voting, ODD)) + scripts, encoding="utf-8")
    command = [*chromium_command(folder), "--dump-dom", page.as_uri()]
    dom = subprocess.run(command, capture_output=True, check=True, timeout=120)
    seen = json.loads(html.unescape(re.search(r'data-seen="([^"]*)"', dom.stdout.decode())[1]))
    assert "error" not in seen, seen["error"]
    return seen


def test_odd_words_stay_text(seen):
    assert seen["odd"]["sentence"] == ODD
    assert seen["odd"]["concepts"][-1] == "Oslo"
    assert {"[noise]", "<s>", '"a"'} <= set(seen["odd"]["labels"])
    assert not seen["odd"]["intruders"]


def test_it_loads_nothing(seen):
    assert seen["loaded"] == []


def test_every_lattice_is_drawn_without_overlaps(seen):
    assert len(seen["overlaps"]) > 20
    assert not any(seen["overlaps"])


def test_a_reading_lights_up_its_path(seen):
    assert len({tuple(path) for path in seen["lit"]}) == len(seen["lit"]) == 8
    assert seen["lit"][0] == [
        "book_hotel",
        "somewhere",
        "to",
        "sleep",
        "for",
        "two guests",
        "in",
        "San Jose city",
    ]


def test_the_slider_prunes(seen):
    assert seen["arcs"][0] < seen["arcs"][1] < seen["arcs"][2]
    assert "of the probability" in seen["status"]


def test_pan_and_zoom(seen):
    assert seen["panned"] == pytest.approx([30, 20], abs=0.1)
    assert seen["zoomed"] == pytest.approx(1.3, abs=0.01)


def test_an_arc_shows_its_features(seen):
    assert "two → guests" in seen["details"] and "word “for” at −1" in seen["details"]


def test_it_says_where_the_right_path_lost(seen):
    assert re.search(r"loses by \d.*two → nights and not two → guests", seen["losses"])


def test_it_shows_who_voted(seen):
    assert "semicrf" in seen["votes"] and "guests two" in seen["votes"]
