import random
from datetime import date, datetime, timedelta

import pytest
from unicode_rbnf import RbnfEngine

import fstslu

NOW = datetime(2027, 1, 6, 9, 0)  # A Wednesday.


def found(text, language="en"):
    return [(it.name, it.value) for it in fstslu.find_values(text, language, now=NOW)]


def euros(amount):
    return {"amount": amount, "currency": "EUR"}


CASES = {
    ("en", "number"): {
        "a hundred": 100,
        "three hundred and five": 305,
        "minus three": -3,
        "-3": -3,
        "1,250,000": 1_250_000,
        "19.5": 19.5,
        "two point five million": 2_500_000,
        "a million and a half": 1_500_000,
        "two and a half": 2.5,
        "nineteen eighty four": 1984,
        "two dozen": 24,
    },
    ("en", "ordinal"): {"twenty-first": 21, "3rd": 3, "one hundred and second": 102},
    ("en", "date"): {
        "seventh of April": "2027-04-07",
        "January 5th": "2028-01-05",
        "April 7, 2030": "2030-04-07",
        "29 February": "2028-02-29",
        "tomorrow": "2027-01-07",
        "the day after tomorrow": "2027-01-08",
        "Wednesday": "2027-01-13",
        "this Wednesday": "2027-01-06",
        "next Friday": "2027-01-15",
        "last Friday": "2027-01-01",
        "Friday the 13th": "2027-08-13",
        "in two weeks": "2027-01-20",
        "a week from tomorrow": "2027-01-14",
        "3 months ago": "2026-10-06",
        "2027-04-07": "2027-04-07",
        "4/7/2027": "2027-04-07",
        "25/12/27": "2027-12-25",
    },
    ("en-GB", "date"): {"4/7/2027": "2027-07-04"},
    ("en", "time"): {
        "7:30pm": "19:30",
        "half past seven in the evening": "19:30",
        "quarter to one": "12:45",
        "ten to twelve pm": "11:50",
        "12 a.m.": "00:00",
        "two at night": "02:00",
        "noon": "12:00",
        "in 45 minutes": "09:45",
    },
    ("en", "duration"): {
        "an hour and a half": "PT1H30M",
        "half an hour": "PT30M",
        "two and a half days": "P2DT12H",
        "15min": "PT15M",
        "one year and two months": "P1Y2M",
        "1 hour 5 minutes and 2 seconds": "PT1H5M2S",
    },
    ("en", "money"): {"eighty euros": euros(80), "€19.99": euros(19.99), "two euros fifty": euros(2.5)},
    ("en", "percentage"): {"50%": 50, "twelve point five percent": 12.5},
    ("en", "temperature"): {"21°C": 21, "five degrees below zero": -5},
    ("en", "digits"): {"oh double seven forty five": "07745", "555-123-4567": "5551234567"},
    ("fr", "number"): {"19,5": 19.5, "quatre-vingt-onze": 91, "1 500": 1500, "moins un": -1, "nonante": 90},
    ("fr", "ordinal"): {"vingt et unième": 21, "1er": 1, "deux centième": 200},
    ("fr", "date"): {
        "au sept avril": "2027-04-07",
        "le 1er mai": "2027-05-01",
        "après-demain": "2027-01-08",
        "samedi prochain": "2027-01-09",
        "il y a trois jours": "2027-01-03",
        "4/7/2027": "2027-07-04",
    },
    ("fr", "time"): {"20h30": "20:30", "huit heures moins le quart du soir": "19:45", "minuit dix": "00:10"},
    ("fr", "duration"): {"pendant une heure et demie": "PT1H30M", "un quart d'heure": "PT15M"},
    ("fr", "money"): {"deux euros vingt": euros(2.2), "80 €": euros(80)},
    ("fr", "percentage"): {"dix pour cent": 10},
    ("fr", "temperature"): {"dix-neuf degrés et demi": 19.5},
    ("fr", "digits"): {"zéro six quatre-vingt-dix-sept soixante et onze": "069771"},
    ("de", "number"): {"einundzwanzig": 21},
}


@pytest.mark.parametrize(
    ("language", "kind", "text", "value"),
    [(*key, text, value) for key, cases in CASES.items() for text, value in cases.items()],
)
def test_value(language, kind, text, value):
    assert found(text, language) == [(kind, value)]


@pytest.mark.parametrize("language", ["en", "fr"])
def test_numbers_read_back_as_unicode_spells_them(language):
    engine, generator = RbnfEngine.for_language(language), random.Random(0)
    for _ in range(150):
        number = generator.randrange(2, 10 ** generator.randint(1, 12))
        assert found(engine.format_number(number).text, language) == [("number", number)]


def test_dates_read_back_as_the_calendar_writes_them():
    for day in (date(2027, 1, 6) + timedelta(later) for later in range(0, 365, 11)):
        assert found(f"{day:%A} {day.day} {day:%B}") == [("date", day.isoformat())]


@pytest.mark.parametrize(
    "text",
    ["the thirty first of April", "February 30", "29 February 2027", "Monday April 7 2027", "2027-02-30"],
)
def test_an_impossible_date_is_no_date(text):
    assert "date" not in dict(found(text))


@pytest.mark.parametrize(
    ("text", "numbers"), [("3-5 people", [3, 5]), ("rooms 4, 5, 6", [4, 5, 6]), ("may I have a room", [])]
)
def test_neighbours_stay_apart(text, numbers):
    assert found(text) == [("number", number) for number in numbers]


def test_offsets_index_the_text():
    text = "Two nights, from 7 p.m. on Friday"
    assert [text[it.start : it.end] for it in fstslu.find_values(text)] == ["Two", "7 p.m.", "Friday"]


def test_absurd_numbers_are_no_crash():
    assert found("in 99999999999 years")[0] == ("duration", "P99999999999Y")
    assert "number" not in dict(found("9" * 5000))
