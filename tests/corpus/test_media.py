"""Every file here is made up: the corpus itself is licensed."""

import pytest

from fstslu import FstsluError, read_corpus
from fstslu.errors import FstsluWarning

XML = """<?xml version="1.0" encoding="ISO-8859-1"?>
<!DOCTYPE dialogues SYSTEM "absent.dtd">
<dialogues><dialogue id="7">
<turn speaker="woz"><transcription>bonjour</transcription></turn>
<turn speaker="spk">
  <transcription>euh un hôtel le trois mai</transcription>
  <semAnnotation withContext="true"><sem concept="x"><transcription>euh</transcription></sem></semAnnotation>
  <semAnnotation withContext="false">
    <sem concept="null" specif="null"><transcription><Sync time="1"/>euh</transcription></sem>
    <sem concept="objetBD" mode="+" value="hôtel"><transcription> un
      hôtel </transcription></sem>
    <sem concept="temps-date" specif="-debut" valeur="03/05">
      <transcription>le trois<Sync time="2"/>mai</transcription></sem>
  </semAnnotation>
</turn>
</dialogue></dialogues>"""
SAID = "euh un hôtel le trois mai", [("objetBD", "un hôtel", 4), ("temps-date", "le trois mai", 13)]
MARKED = "euh <objetBD> un hôtel > <temps-date> le trois mai >"


def said(utterance):
    return utterance.text, [(concept.name, concept.text, concept.start) for concept in utterance.concepts]


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("lot.xml", XML.encode("latin-1")),
        ("undeclared.XML", XML.replace(' encoding="ISO-8859-1"', "").encode("latin-1")),
        ("resaved.xml", XML.encode("utf-8-sig")),
        ("wide.xml", XML.replace("ISO-8859-1", "UTF-16").encode("utf-16")),
        ("no-suffix", XML.encode()),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_xml(tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    (turn,) = read_corpus(tmp_path / name)
    assert said(turn) == SAID
    assert [concept.value for concept in turn.concepts] == ["hôtel", "03/05"]
    assert (turn.id, turn.has_intent_label, turn.place) == ("7_2", False, f"{tmp_path / name}:5")


def test_a_turn_without_annotation_is_reported(write):
    with pytest.warns(FstsluWarning, match=r"a\.xml:4: .*1 of 2 turns"):
        assert len(read_corpus(write("a.xml", XML.replace("woz", "spk")))) == 1


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('SYSTEM "absent.dtd"', '[<!ENTITY a "aa"><!ENTITY b "&a;&a;">]', "2: the XML entity 'a' is refused"),
        ('SYSTEM "absent.dtd"', '[<!ENTITY a SYSTEM "other.txt">]', "2: the XML entity 'a' is refused"),
        ("bonjour", "&eacute;", "4: the XML entity 'eacute'"),
        ("</dialogue>", "", "16: broken XML: mismatched tag"),
        ('concept="objetBD"', "", "10: the <sem> has no 'concept'"),
        ('<Sync time="2"/>', '<sem concept="x"/>', "12: .* do not nest"),
        ("turn", "Turn", "3: the XML has no words in MEDIA's layout"),
    ],
)
def test_bad_xml(write, old, new, message):
    with pytest.raises(FstsluError, match=rf"a\.xml:{message}"):
        read_corpus(write("a.xml", XML.replace(old, new)))


@pytest.mark.parametrize(
    "tags",
    [
        "O B-objetBD I-objetBD B-temps-date I-temps-date I-temps-date",
        "null objetBD-B objetBD-I temps-date-B temps-date-I temps-date-I",
        "null-B objetBD-B objetBD-I temps-date-B temps-date-I temps-date-I",
        "B-null B-objetBD I-objetBD B-temps-date I-temps-date I-temps-date",
    ],
)
def test_conll(write, tags):
    lines = [f"{word} {tag}" for word, tag in zip(SAID[0].split(), tags.split(), strict=True)]
    assert list(map(said, read_corpus(write("train.txt", *lines, "", *lines)))) == [SAID, SAID]


@pytest.mark.parametrize(("name", "comma"), [("a.csv", ","), ("a.CSV", ";"), ("a.txt", "\t")])
def test_speechbrain_csv(write, name, comma):
    lines = "ID,duration,wrd", f'u1,1.5,"{MARKED}"', ",,", "", "ID,duration,wrd", "u2,0.2,oui"
    first, second = read_corpus(write(name, *(line.replace(",", comma) for line in lines)))
    assert (first.id, said(first), said(second)) == ("u1", SAID, ("oui", []))


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["ID,words", "u,oui"], "1: no line names the columns"),
        (["ID,wrd", "u,<a> oui"], "2: a concept is"),
        (["ID,wrd", "Total,"], "2: the row has no words"),
        (["ID,wrd", "u,oui >"], "2: a concept is"),
        (["ID,wrd", "u,<a> un <b> deux > >"], "2: a concept is"),
        (["ID,wrd", "u,oui, merci"], "2: the row has 3 cells"),
        (["ID,wrd", "u,oui", 'v,"non', "w,si"], "3: broken CSV"),
    ],
)
def test_bad_csv(write, lines, message):
    with pytest.raises(FstsluError, match=rf"a\.csv:{message}"):
        read_corpus(write("a.csv", *lines))
