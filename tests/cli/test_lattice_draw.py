from pathlib import Path

HEARD = {"sausage": [[["rain", 0.7], ["train", 0.3]], [["[noise]", 0.6], ["<s>", 0.4]]]}


def test_a_word_lattice(run, write):
    assert run("lattice", "draw", write("a.jsonl", HEARD), "-o", "a.svg", "--max-arcs", "3").status == 0
    assert "Pruned for drawing: 3 of 4 arcs" in Path("a.svg").read_text("utf-8")


def test_a_concept_lattice_as_dot(run, model):
    output = run("lattice", "draw", "-m", model, "weather in Oslo", "-o", "-").output
    assert output.startswith("digraph") and ">get_weather<" in output


def test_an_unknown_format(run, write):
    assert "must end in .svg" in run("lattice", "draw", write("a.jsonl", HEARD), "-o", "a.gif").error
