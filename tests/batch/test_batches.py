from datetime import datetime
from itertools import count

from fstslu.batch import Request, answer_in_batches
from fstslu.corpus import Parse


class RecordingModel:
    def __init__(self):
        self.calls = []

    def parse_batch(self, texts, now, context):
        self.calls.append((texts, now, context))
        return [Parse(text) for text in texts]


def test_a_batch_is_answered_without_reading_further():
    numbers = count()
    endless = (Request("", str(number)) for number in numbers)
    first = next(answer_in_batches(RecordingModel(), endless, batch_size=3))
    assert [answer.readings[0].text for answer in first] == ["0", "1", "2"]
    assert next(numbers) == 3


def test_each_request_gets_its_own_settings():
    default, own, model = datetime(2027, 1, 2), datetime(2030, 5, 6), RecordingModel()
    requests = [
        Request("", "a"),
        Request("", "b"),
        Request("", "c", now=own),
        Request("", "d", context={"x": 1}),
    ]
    list(answer_in_batches(model, requests, now=default))
    assert model.calls == [(["a", "b"], default, None), (["c"], own, None), (["d"], default, {"x": 1})]
