import pytest

from fstslu.corpus import read_json_lines
from fstslu.errors import InputError


def test_blank_lines_count_and_escaped_pairs_are_characters(write):
    path = write("a.jsonl", " ", r'{"text": "\ud83d\ude00"}', '\ufeff{"score": -0.5}')
    assert list(read_json_lines(path)) == [(f"{path}:2", {"text": "😀"}), (f"{path}:3", {"score": -0.5})]


def test_a_wide_row_is_not_a_deep_one(write):
    row = {"sausage": [[["two", 1.0]]] * 300}
    assert next(read_json_lines(write("a.jsonl", row)))[1] == row


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"text": "a",}', "broken JSON at column"),
        ("{", "one whole JSON object"),
        ('[{"text": "a"}]', "converts an array"),
        ('{"a": NaN}', "NaN is not a finite number"),
        ('{"a": 1e999}', "1e999 is not a finite number"),
        (r'{"a": "\ud83d"}', "half of a surrogate pair"),
        pytest.param('{"a":' + "[" * 200 + "]" * 200 + "}", "nested more than", id="deep"),
        pytest.param('{"a":' + "[" * 50_000 + "]" * 50_000 + "}", "nested more than", id="deeper"),
    ],
)
def test_bad_line_stops_the_stream_where_it_stands(write, line, cause):
    rows = read_json_lines(write("a.jsonl", {}, line))
    assert next(rows)[1] == {}
    with pytest.raises(InputError, match=rf"a\.jsonl:2: .*{cause}"):
        next(rows)
