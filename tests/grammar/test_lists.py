import pytest

import fstslu

GRAMMAR = "list <thing>; public <start> = start [the] <thing> {thing}; public <rest> = start the break;"


def test_numbers_in_an_entry_do_not_run_together(model_of, meaning):
    model = model_of(GRAMMAR).with_lists({"thing": ["pump 15", "fan 2"]})
    assert meaning(model, "start pump 1 5") is None
    assert meaning(model, "start fan two") == ("start", {"thing": "fan 2"})


def test_with_lists_replaces_a_list_and_leaves_the_old_model(model_of, meaning):
    first = model_of("list <a> = kettle; list <b> = porch; public <go> = put <a> {a} near <b> {b};")
    second = first.with_lists({"a": [{"text": "toaster", "value": {"id": 4}}]})
    assert meaning(second, "put toaster near porch") == ("go", {"a": {"id": 4}, "b": "porch"})
    assert meaning(second, "put kettle near porch") is None
    assert meaning(second, "put kettel near porch") is None
    assert meaning(first, "put kettle near porch") == ("go", {"a": "kettle", "b": "porch"})
    assert meaning(first, "put toaster near porch") is None


@pytest.mark.parametrize(
    "entries",
    ["kettle", 3, [3], [{"value": 1}], [{"text": "a", "valeu": 1}], [{"text": "a", "value": object()}]],
)
def test_bad_entries_are_refused(model_of, entries):
    with pytest.raises(fstslu.FstsluError, match="entr"):
        model_of(GRAMMAR).with_lists({"thing": entries})


def test_a_list_file(write, model_of, meaning):
    write("things.txt", "# things\nkettle\n\nbig fan -> 12\nspy\t007\noven \t\t 2.5\nhob\t->\tstove\n")
    model = model_of(GRAMMAR.replace("<thing>;", '<thing> = "things.txt";'))
    for said, value in {"kettle": "kettle", "big fan": 12, "spy": "007", "oven": 2.5, "hob": "stove"}.items():
        assert meaning(model, f"start {said}") == ("start", {"thing": value})
    assert meaning(model, "start things") is None
