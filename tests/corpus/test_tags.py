import pytest

from fstslu.corpus.formats.conll import tags_to_spans


@pytest.mark.parametrize(
    ("tags", "spans"),
    [
        ("B-a I-a B-a O", [("a", 0, 2), ("a", 2, 3)]),
        ("I-a I-b O I-b", [("a", 0, 1), ("b", 1, 2), ("b", 3, 4)]),
        ("B-a E-a S-a I-a", [("a", 0, 2), ("a", 2, 3), ("a", 3, 4)]),
        ("U-a B-a I-a L-a", [("a", 0, 1), ("a", 1, 4)]),
        ("temps-date-B temps-date-I B-temps-date", [("temps-date", 0, 2), ("temps-date", 2, 3)]),
    ],
)
def test_schemes(tags, spans):
    assert tags_to_spans(tags.split()) == spans
