import textwrap

import pytest

import fstslu


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
        return path

    return write


@pytest.fixture
def model_of(write):
    """The model of one grammar, in the notation that `name` ends with."""
    return lambda text, name="g.gram", **options: fstslu.train(grammars=[write(name, text)], **options)


@pytest.fixture
def error_of(model_of, tmp_path):
    """The message that refuses a grammar, without the folder."""

    def error_of(text, name="g.gram", **options):
        with pytest.raises(fstslu.FstsluError) as caught:
            model_of(text, name, **options)
        return str(caught.value).replace(f"{tmp_path}/", "")

    return error_of


@pytest.fixture(scope="session")
def meaning():
    """The intent and the concepts' values, or None where the model abstains."""

    def meaning(model, words, **options):
        parse = model.parse(words, **options)
        return parse.intent and (parse.intent, {concept.name: concept.value for concept in parse.concepts})

    return meaning
