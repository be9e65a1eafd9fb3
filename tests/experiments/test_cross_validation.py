from collections import Counter
from xml.etree import ElementTree

import pytest
from support import line

from fstslu import FstsluError, Parse
from fstslu.experiments.cross_validation import cross_validate
from fstslu.experiments.folds import make_folds
from fstslu.experiments.page import curve_chart, html_page
from fstslu.experiments.sections import Curve, cross_validation_sections

CORPUS = [line(f"{number} to [new york](city)", "go" if number < 9 else "stay") for number in range(12)]


class UnknownWordModel:
    """Always says `go`, and takes the last word for the city."""

    def __init__(self, training):
        self.seen = {it.text for it in training}

    def parse(self, text, **_):
        assert text not in self.seen
        return line(text.replace("york", "[york](city)"), "go")


def test_folds_hold_out_each_line_once_and_share_out_the_intents():
    folds = make_folds(CORPUS, 3, seed=1)
    assert sorted(at for fold in folds for at in fold.held_out) == list(range(12))
    for training, held_out in folds:
        assert sorted(training + held_out) == list(range(12))
        assert Counter(CORPUS[at].intent for at in held_out) == {"go": 3, "stay": 1}
    assert folds == make_folds(CORPUS, 3, seed=1) != make_folds(CORPUS, 3, seed=2)


def test_the_figures_count_words():
    (found,) = cross_validate(CORPUS, {"guess": UnknownWordModel}, 3).to_dict()["results"]
    assert [found[key] for key in ("intent_error", "word_precision", "word_recall", "f1")] == [25, 100, 50, 0]
    assert found["standard_errors"]["intent_error"] == 0


def test_samples_nest_and_added_lines_are_only_trained_on():
    trained, extra = [], Parse("made up", "go")
    contenders = {"guess": lambda lines: trained.append(lines) or UnknownWordModel(lines)}
    found = cross_validate(CORPUS, contenders, 3, added=[extra], curve=[2])
    assert [(it.size, it.added) for it in found.curve] == [(2, 0), (2, 1), (8, 0), (8, 1)]
    small, small_with_extra, whole, whole_with_extra = trained[::3]
    assert (small, small_with_extra, whole_with_extra) == (whole[:2], [*small, extra], [*whole, extra])
    assert {it.report.utterances for it in found.curve} == {12}


@pytest.mark.parametrize(
    ("folds", "curve", "cause"),
    [(1, [], "2 folds or more"), (13, [], "the corpus has 12"), (3, [9], "1 to 8, not 9"), (3, [0], "not 0")],
)
def test_impossible_sizes(folds, curve, cause):
    with pytest.raises(FstsluError, match=cause):
        cross_validate(CORPUS, {"guess": UnknownWordModel}, folds, curve=curve)


def test_a_corpus_without_intents_plots_its_words_and_names_stay_text():
    found = cross_validate(
        [line(f"{it} [york](city)") for it in range(4)], {"<b>": UnknownWordModel}, 2, curve=[1]
    )
    page = html_page("", cross_validation_sections(found))
    assert "Learning curve: Word F1" in page
    assert "Learning curve: Intent error" not in page
    assert "<b>" not in page


@pytest.mark.parametrize("points", [[(5, 0.0)], [(1, 100.0), (9, 100.0)], [(10, 3.5), (11, 97.0), (900, 50)]])
def test_every_point_lies_within_the_chart(points):
    chart = ElementTree.fromstring(curve_chart("", [Curve("a", points)]))
    _, _, width, height = map(float, chart.get("viewBox").split())
    inside = [
        0 < float(it.get("cx")) < width and 0 < float(it.get("cy")) < height for it in chart.iter("circle")
    ]
    assert inside == [True] * len(points)
