import csv
import zipfile

import pytest

from fstslu import FstsluError, FstsluWarning
from fstslu.corpus import Concept, Utterance, read_corpus
from fstslu.corpus.conversion import convert_corpus

ROWS = [Utterance("to Lyon", "fly", (Concept("city", "Lyon", 3, 7),)), Utterance("uh", out_of_scope=True)]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "\ufeffText;INTENT\r\nto [Lyon](city);fly\r\n;\r\n\r\nuh;NULL\r\n"),
        ("a.csv", "sep=,\nExamples,,\n,,\n,Label ,Utterance\n,fly,to [Lyon](city)\n,null,uh"),
        ("a.tsv", 'intent\ttext\nfly\t"to [Lyon]{""entity"": ""city""}"\nnull\tuh\n'),
        ("a.txt", "My corpus\ntext\tintent\nto [Lyon](city)\tfly\nuh\tnull\n"),
    ],
)
def test_as_spreadsheets_save_it(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    assert read_corpus(tmp_path / name) == ROWS


def test_a_tsv_of_tags_is_conll(write):
    assert read_corpus(write("a.tsv", "text\tO", "me\tB-who"))[0].text == "text me"


def test_partitions(write):
    path = write("a.csv", "text,intent,split", "a,x,train", "b,x,test")
    assert [line.text for line in read_corpus(path, prefer="test")] == ["b"]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["text,intnet", "a,b"], "1: .*did you mean 'intent'"),
        (["text,intent,entities", "a,b,c"], "1: the column 'entities' is not read"),
        (["text,intent", "a,b", "c,"], "3: the row has no intent"),
    ],
)
def test_labels_are_not_dropped_in_silence(write, lines, message):
    with pytest.warns(FstsluWarning, match=rf"a\.csv:{message}"):
        read_corpus(write("a.csv", *lines))


@pytest.mark.parametrize(
    ("row", "message"), [("a, b,c", "quote a cell"), (",c", "has no text"), ("[a](b,c", "a mark is")]
)
def test_bad_rows(write, row, message):
    with pytest.raises(FstsluError, match=rf"a\.csv:2: .*{message}"):
        read_corpus(write("a.csv", "text,intent", row))


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    guarded = ["=1+1", "+33 6", "-5 degrees", "@home", "'=quoted", "007", "1/2", "7 pm", "April 7", "true"]
    plain = ["'tis me", "2 nights", "12", "a;=1", "may"]
    lines = [Utterance(text, text) for text in guarded + plain]
    path = tmp_path / "a.csv"
    assert convert_corpus(lines, path) == []
    _, *rows = csv.reader(path.read_text(encoding="utf-8-sig").splitlines())
    assert rows == [[cell, cell] for cell in [f"'{text}" for text in guarded] + plain]
    assert read_corpus(path) == lines


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("rows", "texts"),
    [
        (
            ['"Heroes\tplay', "stop\tstop", 'order a pizza 12"\torder'],
            ['"Heroes', "stop", 'order a pizza 12"'],
        ),
        (['"Yesterday" by the Beatles\tplay', "stop\tstop"], ['"Yesterday" by the Beatles', "stop"]),
        (['"Heroes\tplay', '"say ""stop"""\tstop'], ['"Heroes', 'say "stop"']),
        (['"Heroes\t12"'], ['"Heroes']),
        (['"two', 'lines"\ta', '"a\ttab"\tb'], ["two\nlines", "a\ttab"]),
    ],
)
def test_quotes_between_tabs(write, rows, texts):
    assert [line.text for line in read_corpus(write("a.tsv", "text\tintent", *rows))] == texts


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["a.tsv", "a.csv"])
def test_a_written_cell_may_look_like_rows(tmp_path, name):
    lines = [Utterance('"a\tb,c\nd\te,f"', "x")]
    assert convert_corpus(lines, tmp_path / name) == []
    assert read_corpus(tmp_path / name) == lines


def test_a_quote_that_joins_rows_of_csv_is_pointed_out(write):
    with pytest.warns(FstsluWarning, match=r"a\.csv:2: a quote makes one row of 3 lines"):
        read_corpus(write("a.csv", "text,intent", '"Heroes,play', "stop,stop", 'a pizza 12",order'))


def test_a_row_may_lack_only_unused_cells(write):
    path = write("a.csv", "text,intent,note", "to [Lyon](city),fly", "uh,null,odd")
    assert read_corpus(path) == ROWS
    with pytest.raises(FstsluError, match=r"a\.csv:2: the row has 2 cells"):
        read_corpus(write("a.csv", "note,text,intent", "uh,null"))


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("a.csv", ["text,intent", "to [Paris] (city),fly"]),
        ("a.tsv", ["text\tintent", 'to [Paris] {"entity": "city"}\tfly']),
        ("a.yml", ["nlu:", "- intent: fly", "  examples: |", "    - to [Paris] (city)"]),
    ],
)
def test_a_space_inside_a_mark_is_pointed_out(write, name, lines):
    with pytest.warns(FstsluWarning, match=rf"{name}:{len(lines)}.*\[Paris\] .* looks like a broken mark"):
        assert read_corpus(write(name, *lines))[0].concepts == ()


@pytest.mark.parametrize(("name", "kind"), [("a.XLSX", "an Excel workbook"), ("a.ods", "an OpenDocument")])
def test_a_workbook_is_named(tmp_path, name, kind):
    with zipfile.ZipFile(tmp_path / name, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(zipfile.ZipInfo("xl/workbook.xml"), "<workbook/>")
    with pytest.raises(FstsluError, match=f"{name}: this is {kind}.*CSV"):
        read_corpus(tmp_path / name)
